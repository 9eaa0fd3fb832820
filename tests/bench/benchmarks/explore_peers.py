# SPDX-License-Identifier: GPL-2.0
"""What other ways of hunting make of the same buggy programs."""

import contextlib
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path

from figure import Figure
from searches import BUGS, be_patient, runs_to_failure

RERUNS = 50
HANG_SECONDS = 1
REPORTED = 66


def status_of(command: list[str], seconds: float) -> int | None:
    with contextlib.suppress(subprocess.TimeoutExpired):
        return subprocess.run(command, capture_output=True, timeout=seconds).returncode
    return None


def tally(title: str, prefix: list[str], programs: list[Path], tries: int,
          seconds: float) -> Figure:
    """Any end but exit 0 counts: a report, a failure or a hang."""
    be_patient()
    start, runs, caught = time.monotonic(), 0, []
    for path in programs:
        for _ in range(tries):
            runs += 1
            if status_of([*prefix, str(path)], seconds) != 0:
                caught.append(path.name)
                break
    return Figure(f"{title}: programs caught, of {len(programs)}", len(caught), [len(caught)],
                  f"{runs / (time.monotonic() - start):.1f} runs a second; {', '.join(caught)}")


def run() -> Iterator[Figure]:
    yield runs_to_failure("uniform random preemption, no noise", 0, 30, 1, "uniform")
    yield tally(f"up to {RERUNS} plain runs", [], BUGS, RERUNS, HANG_SECONDS)
    sanitized = [path.parents[2] / "tsan" / path.name for path in BUGS]
    for title, prefix, programs in (
            ("ThreadSanitizer", ["setarch", "-R"], sanitized),
            ("Helgrind", ["valgrind", "-q", "--tool=helgrind", "--fair-sched=yes",
                          f"--error-exitcode={REPORTED}"], BUGS)):
        # A tool that cannot run here would seem to catch everything.
        assert status_of([*prefix, str(programs[1]), "fixed"], 120) == 0, title
        yield tally(f"one run under {title}", prefix, programs, 1, 60)
