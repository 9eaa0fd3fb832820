# SPDX-License-Identifier: GPL-2.0
"""A replay with long turns against a run that is only counted, on one CPU."""

import json
import os
import subprocess
import tempfile
from collections.abc import Iterator
from statistics import median

from commands import cpu_times, program
from figure import Figure

ROUNDS = 5
# A recorded turn is half as long on average.
QUANTUM = "2M"


def run() -> Iterator[Figure]:
    command = [program("spinners"), "2", "50000000"]
    margin = json.loads(subprocess.run(["ibudget", "doctor", "--json"],
                                       stdout=subprocess.PIPE).stdout)["margin"]
    with tempfile.NamedTemporaryFile() as file:
        report = json.loads(subprocess.check_output(
            ["ibudget", "record", "--json", "-o", "-", "--quantum", QUANTUM, "--schedule",
             file.name, "--", *command]))
        ours, counted = zip(*(cpu_times([
            ["ibudget", "replay", "-q", "--strict", file.name],
            ["perf", "stat", "-e", "instructions:u", "-o", os.devnull, "--", *command],
        ]) for _ in range(ROUNDS)))
    ratios = [mine / base for mine, base in zip(ours, counted)]
    yield Figure("a replay's CPU time over that of perf stat", median(ratios), ratios,
                 f"{median(ours):.2f} s against {median(counted):.2f} s; {report['turns']} turns "
                 f"of {report['instructions'] // report['turns']:,} instructions on average; "
                 f"calibrated margin {margin}", at_most=1.3)
