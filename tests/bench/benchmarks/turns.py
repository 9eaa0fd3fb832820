# SPDX-License-Identifier: GPL-2.0
"""What a turn costs, as the threads and the turns grow in number."""

import faulthandler
import json
import os
import subprocess
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from commands import ON_ONE_CPU, program
from figure import Figure

ROUNDS = 3
PATIENCE_SECONDS = 1800
FLAT = 1.5


def cost(*arguments: str) -> tuple[float, int, int]:
    """Seconds, peak bytes and turns."""
    faulthandler.dump_traceback_later(PATIENCE_SECONDS, exit=True)
    start = time.monotonic()
    # time(1) is small, and this interpreter is not: a child's peak starts from its parent's.
    done = subprocess.run([*ON_ONE_CPU, "time", "-f", "%M", "ibudget", arguments[0], "--json",
                           "-o", "-", *arguments[1:]], capture_output=True, check=True)
    return (time.monotonic() - start, int(done.stderr.split()[-1]) * 1024,
            json.loads(done.stdout)["turns"])


def seconds_for_a_turn(path: Path, threads: int) -> float:
    """The difference between two runs leaves out the creation of the threads."""
    def seconds(turns: int) -> float:
        path.write_text("".join([
            f"ibudget-schedule 1\ncommand {program('spinners')} {threads} 0\n",
            "run T1 until all_started\n",
            *(f"run T{2 + turn % threads} 10\n" for turn in range(turns)), "run T1 until exit\n"]))
        return cost("replay", os.fspath(path))[0]

    return (seconds(24_000) - seconds(4_000)) / 20_000


def growth(path: Path, laps: int) -> list[tuple[float, int, int]]:
    return [cost("record", "--quantum", "4", "--schedule", os.fspath(path), "--",
                 program("spinners"), "20", str(laps)), cost("replay", os.fspath(path))]


def run() -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as directory:
        path = Path(directory) / "schedule"
        few, many = zip(*((seconds_for_a_turn(path, 2), seconds_for_a_turn(path, 200))
                          for _ in range(ROUNDS)))
        yield Figure("a turn among 200 threads over one among 2", min(many) / min(few),
                     [slow / fast for slow, fast in zip(many, few)],
                     f"{min(many) * 1e6:.0f} us against {min(few) * 1e6:.0f} us", at_most=FLAT)
        sizes = zip(("record", "replay"), growth(path, 1_900), growth(path, 19_000))
    for name, small, large in sizes:
        for index, what, unit, scale in (0, "time", "s", 1), (1, "peak memory", "MB", 1e6):
            ratio = (large[index] / large[2]) / (small[index] / small[2])
            yield Figure(f"{name}: {what} a turn, at {large[2]:,} turns over {small[2]:,}",
                         ratio, [ratio], f"{large[index] / scale:.1f} {unit} against "
                         f"{small[index] / scale:.1f} {unit}", at_most=FLAT)
