# SPDX-License-Identifier: GPL-2.0
"""Searches of the buggy programs in tests/programs/bugs and more_bugs."""

import dataclasses
import faulthandler
import json
import math
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from statistics import geometric_mean

from commands import PROGRAMS
from figure import Figure

BUGS = sorted((PROGRAMS.parent / "bugs").iterdir())
MORE_BUGS = sorted((PROGRAMS.parent / "more_bugs").iterdir())
SEEDS = 20
MOST_RUNS = 200
PATIENCE_SECONDS = 900


@dataclasses.dataclass
class Search:
    runs: int
    found: bool
    seconds: float


Table = dict[str, list[Search]]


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


def search_all(programs: list[Path], noise: int, strategy: str = "mixed", most: int = MOST_RUNS,
               clock: str = "auto", seeds: int = SEEDS) -> Table:
    def start(path: Path) -> list[Future[Search]]:
        options = ["--runs", str(most), "--strategy", strategy, "--clock", clock, "--seed"]
        return [pool.submit(search, [os.fspath(path), str(noise)], [*options, str(seed + 1)])
                for seed in range(seeds)]

    # The seed alone decides how many runs a search takes, so each CPU has one going.
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        started = {path.name: start(path) for path in programs}
        return {name: await_row(name, row) for name, row in started.items()}


def mean_of(title: str, table: Table, measure: Callable[[Search], float], remark: str,
            at_most: float = math.inf) -> Figure:
    means = {name: geometric_mean(map(measure, row)) for name, row in table.items()}
    return Figure(
        f"{title} to the first failure, geometric mean", geometric_mean(means.values()),
        [geometric_mean(map(measure, column)) for column in zip(*table.values())],
        f"{remark}\n  " + ", ".join(f"{name} {mean:.1f}" for name, mean in means.items()),
        at_most=at_most)


def runs_of(title: str, table: Table, at_most: float = math.inf) -> Figure:
    searches = [one for row in table.values() for one in row]
    speed = sum(one.runs for one in searches) / sum(one.seconds for one in searches)
    return mean_of(f"{title}: runs", table, lambda one: one.runs,
                   f"{sum(not one.found for one in searches)} of {len(searches)} searches gave up, "
                   f"and count with the runs that they made; {speed:.1f} runs a second on each CPU",
                   at_most)


def seconds_of(title: str, table: Table) -> Figure:
    return mean_of(f"{title}: seconds", table, lambda one: one.seconds, "with one job each")


def given_up(title: str, table: Table) -> Figure:
    misses = {name: sum(not one.found for one in row) for name, row in table.items()}
    total = sum(misses.values())
    return Figure(f"{title}: searches that gave up", total, [total],
                  ", ".join(f"{name} {count}" for name, count in misses.items() if count) or "none",
                  at_most=0)


def runs_to_failure(title: str, noise: int, strategy: str = "mixed", most: int = MOST_RUNS,
                    at_most: float = math.inf) -> Figure:
    return runs_of(title, search_all(BUGS, noise, strategy, most), at_most)
