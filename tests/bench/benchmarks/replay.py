# SPDX-License-Identifier: GPL-2.0
"""A replay with long turns against a run that is only counted, on one CPU."""

import json
import math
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
    doctor = json.loads(subprocess.check_output(["ibudget", "doctor", "--json"]))
    with tempfile.NamedTemporaryFile() as file:
        report = json.loads(subprocess.check_output(
            ["ibudget", "record", "--json", "-o", "-", "--quantum", QUANTUM, "--schedule",
             file.name, "--", *command]))
        for title, margin, at_most in (
                ("the measured margin", 2 * doctor["skid"] + 128, 1.3),
                ("the default, which is at least that of the CPU's family", doctor["margin"],
                 math.inf)):
            ours, counted = zip(*(cpu_times([
                ["env", "ibudget", "replay", "-q", "--strict", "--margin", str(margin), file.name],
                ["perf", "stat", "-e", "instructions:u", "-o", os.devnull, "--", *command],
            ]) for _ in range(ROUNDS)))
            ratios = [mine / base for mine, base in zip(ours, counted)]
            yield Figure(f"a replay's CPU time over that of perf stat, at {title}: {margin}",
                         median(ratios), ratios,
                         f"{median(ours):.2f} s against {median(counted):.2f} s; {report['turns']} "
                         f"turns of {report['instructions'] // report['turns']:,} on average",
                         at_most=at_most)
