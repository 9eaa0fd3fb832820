# SPDX-License-Identifier: GPL-2.0
"""A race planted in pigz, which runs over a billion instructions."""

import json
import random
import subprocess
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from commands import PROGRAMS
from figure import Figure
from searches import be_patient

MEGABYTES = 16
PIGZ = ["pigz", "-p", "2", "-1", "-f", "-k"]


def explore(directory: Path, megabytes: int, *options: str) -> tuple[Any, int]:
    """The report, and the peak memory of the largest process in KiB."""
    block = "".join(f"{number}\n" for number in random.Random(1).sample(range(10**9), 100_000))
    (directory / "in").write_text(block * megabytes)
    be_patient()
    done = subprocess.run(
        ["time", "-f", "%M", "ibudget", "explore", "--json", "-o", directory / "report", "--env",
         f"LD_PRELOAD={PROGRAMS.parent}/plugins/planted", "--schedule", directory / "s", *options,
         "--", *PIGZ, directory / "in"], capture_output=True)
    return json.loads((directory / "report").read_text()), int(done.stderr.split()[-1])


def run() -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as name:
        _, short = explore(Path(name), MEGABYTES // 4, "--runs", "1")
        plain, long = explore(Path(name), MEGABYTES, "--runs", "1")
        assert plain["instructions"] >= 10**9 and not plain["found"], plain
        start = time.monotonic()
        report, _ = explore(Path(name), MEGABYTES, "--time", "10m", "-j", "2")
        seconds = time.monotonic() - start
    assert (report["exit_code"], report["replays"]) == (3, 3), report
    yield Figure("seconds to find, reduce and confirm the race", seconds, [seconds],
                 f"run {report['runs']}, after {report['seconds']:.0f} s; {report['sites']} sites; "
                 f"{report['preemptions']} preemptions; {plain['instructions']:,} instructions a "
                 "run", at_most=600)
    yield Figure("peak memory of a profiled run, over that of one a quarter as long", long / short,
                 [long / short], f"{long / 1024:.1f} MiB against {short / 1024:.1f} MiB",
                 at_most=1.25)
