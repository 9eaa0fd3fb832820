# SPDX-License-Identifier: GPL-2.0
"""`ibudget stepi` against gdb's own, whose rate is sampled, in one gdb."""

import re
import subprocess
from collections.abc import Iterator

from commands import program
from figure import Figure

COUNT = 10**7
SAMPLE = 200
ROUNDS = 3


def timed(command: str) -> list[str]:
    return ["-ex", f"python import time; start = time.monotonic(); "
                   f"gdb.execute({command!r}, to_string=True); "
                   "print('took', time.monotonic() - start)"]


def run() -> Iterator[Figure]:
    script = subprocess.check_output(["ibudget", "gdb-script"], text=True).strip()
    output = subprocess.check_output(
        ["gdb", "-q", "-nx", "-batch", "-ex", "starti", *timed(f"stepi {SAMPLE}") * ROUNDS,
         "-ex", f"source {script}", "-ex", "starti", *timed(f"ibudget stepi {COUNT}") * ROUNDS,
         "-ex", "print $icount", program("loop")], text=True)
    assert f"= {COUNT * ROUNDS}\n" in output, output
    times = [float(seconds) for seconds in re.findall(r"^took (.*)", output, re.MULTILINE)]
    gdbs, ours = [seconds * COUNT / SAMPLE for seconds in times[:ROUNDS]], times[ROUNDS:]
    yield Figure("ibudget stepi 1e7, times faster than gdb's stepi", min(gdbs) / min(ours),
                 [slow / fast for slow, fast in zip(gdbs, ours)],
                 f"{min(ours):.3f} s against {min(gdbs):,.0f} s", at_least=10_000)
