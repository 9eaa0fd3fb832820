# SPDX-License-Identifier: GPL-2.0
"""The traps that a turn takes. Unlike emulated times, these carry over to hardware."""

import json
import math
import random
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from commands import program
from figure import Figure
from searches import be_patient

GUESTS = ["intel", "zen", "neoverse"]
REAL = {"xz": ["xz", "-T2", "-1", "--block-size=64KiB", "-c", "in"],
        "sort": ["sort", "--parallel=2", "lines"],
        "gzip and awk": ["sh", "-c", "gzip -c in & mawk '{ n += $1 % 7 }' lines && wait"]}


def report_of(directory: str, *arguments: str) -> Any:
    be_patient()
    subprocess.run(["ibudget", arguments[0], "--json", "-o", "report", *arguments[1:]],
                   cwd=directory, stdout=subprocess.DEVNULL, check=True)
    return json.loads(Path(directory, "report").read_text())


def compare(directory: str, name: str, command: list[str]) -> Iterator[Figure]:
    recorded = report_of(directory, "record", "--schedule", "s", "--", *command)
    replayed = report_of(directory, "replay", "--check", "s")
    assert recorded["clock"] == replayed["clock"] == "branches", recorded
    cut, again = recorded["preempted"], replayed["preempted"]
    mean = recorded["traps"] / cut["turns"]
    yield Figure(f"{name}: traps to record a turn that is cut short, mean", mean, [mean],
                 f"{cut['turns']} such turns of {recorded['turns']}; at most {cut['most_traps']}",
                 at_most=20)
    yield Figure(f"{name}: traps to replay one, median", again["median_traps"],
                 [again["median_traps"]],
                 f"at most {again['most_traps']}; {replayed['overshoots']} overshoots",
                 at_most=50 if name in REAL else math.inf)


def run() -> Iterator[Figure]:
    numbers = [f"{number}\n" for number in random.Random(1).sample(range(10**9), 140_000)]
    with tempfile.TemporaryDirectory() as directory:
        Path(directory, "in").write_text("".join(numbers[:50_000]))
        Path(directory, "lines").write_text("".join(numbers))
        for name, command in REAL.items():
            yield from compare(directory, name, command)
        yield from compare(directory, "a loop with one branch",
                           [program("spinners"), "2", "5000000"])
