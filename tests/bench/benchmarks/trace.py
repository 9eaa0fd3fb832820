# SPDX-License-Identifier: GPL-2.0
"""ibudget trace against ptrace, which here only steps: it reads no code and writes no line."""

import tempfile
from collections.abc import Iterator

from commands import ptrace_step, wall_time
from counting import gzip, ibudget
from figure import Figure

ROUNDS = 3


def trace_one() -> float:
    """Seconds for each line of a whole command."""
    with tempfile.NamedTemporaryFile(dir="/dev/shm") as output:
        seconds = wall_time(ibudget("trace", "--count", "1M", "--strict", "-o", output.name, "--",
                                    *gzip(1)))
        return seconds / output.read().count(b"\n")


def run() -> Iterator[Figure]:
    rounds = [(ptrace_step(), trace_one()) for _ in range(ROUNDS)]
    ptrace, ours = (min(times) for times in zip(*rounds))
    yield Figure("a traced instruction of gzip, times cheaper than a bare ptrace step",
                 ptrace / ours, [slow / fast for slow, fast in rounds],
                 f"{ours * 1e6:.2f} us against {ptrace * 1e6:.1f} us", at_least=20)
