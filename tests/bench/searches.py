# SPDX-License-Identifier: GPL-2.0
"""Searches of the buggy programs in tests/programs/bugs."""

import dataclasses
import faulthandler
import json
import math
import os
import subprocess
import sys
import tempfile
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from statistics import geometric_mean

from commands import PROGRAMS
from figure import Figure

BUGS = sorted((PROGRAMS.parent / "bugs").iterdir())
SEEDS = 20
MOST_RUNS = 200
PATIENCE_SECONDS = 900


@dataclasses.dataclass
class Search:
    runs: int
    found: bool
    seconds: float


def be_patient() -> None:
    faulthandler.dump_traceback_later(PATIENCE_SECONDS, exit=True)


def search(command: list[str], options: list[str]) -> Search:
    be_patient()
    with tempfile.NamedTemporaryFile() as file:
        subprocess.run(["ibudget", "explore", "--only-find", "--json", "-o", file.name, *options,
                        "--", *command], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        report = json.load(file)
    # A bug that needs a second's delay is listed as a stall, and the search goes on.
    if report["stalls"] and not report["found"]:
        runs = report["stalls"][0]["run"]
        return Search(runs, True, report["seconds"] * runs / report["runs"])
    return Search(report["runs"], report["found"], report["seconds"])


def await_row(name: str, row: list[Future[Search]]) -> list[Search]:
    """A whole figure can take most of an hour, so each program is told of as it ends."""
    searches = [one.result() for one in row]
    print(f"{name}: {sum(one.found for one in searches)} of {len(searches)} found, in "
          f"{sum(one.runs for one in searches)} runs", file=sys.stderr, flush=True)
    return searches


def runs_to_failure(title: str, noise: int, strategy: str = "mixed", most: int = MOST_RUNS,
                    at_most: float = math.inf, clock: str = "auto", seeds: int = SEEDS) -> Figure:
    def start(path: Path) -> list[Future[Search]]:
        options = ["--runs", str(most), "--strategy", strategy, "--clock", clock, "--seed"]
        return [pool.submit(search, [os.fspath(path), str(noise)], [*options, str(seed + 1)])
                for seed in range(seeds)]

    # The seed alone decides how many runs a search takes, so each CPU has one going.
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        started = {path.name: start(path) for path in BUGS}
        table = {name: await_row(name, row) for name, row in started.items()}
    searches = [one for row in table.values() for one in row]
    means = {name: geometric_mean(one.runs for one in row) for name, row in table.items()}
    speed = sum(one.runs for one in searches) / sum(one.seconds for one in searches)
    return Figure(
        f"{title}: runs to the first failure, geometric mean", geometric_mean(means.values()),
        [geometric_mean(row[seed].runs for row in table.values()) for seed in range(seeds)],
        f"{sum(not one.found for one in searches)} of {len(searches)} searches gave up, and count "
        f"as {most}; {speed:.1f} runs a second on each CPU\n  "
        + ", ".join(f"{name} {mean:.1f}" for name, mean in means.items()), at_most=at_most)
