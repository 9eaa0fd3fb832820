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
# A turn is half as long on average, and half of them continue the one before.
QUANTUM = "1,100,000"
OVERFLOWS = 24


def skid_in(command: list[str]) -> int:
    """The emulated counter skids by up to a QEMU block, so by the code that it interrupts."""
    return max(int(json.loads(subprocess.run(
        ["ibudget", "--after", str(100_000 + n), "--thread", "T2", "--then", "kill", "--json", "-o",
         "-", "--", *command], stdout=subprocess.PIPE).stdout)["skid"]) for n in range(OVERFLOWS))


def run() -> Iterator[Figure]:
    command = [program("spinners"), "2", "50000000"]
    doctor = json.loads(subprocess.check_output(["ibudget", "doctor", "--json"]))
    with tempfile.NamedTemporaryFile() as file:
        report = json.loads(subprocess.check_output(
            ["ibudget", "record", "--json", "-o", "-", "--quantum", QUANTUM, "--schedule",
             file.name, "--", *command]))
        for title, margin, at_most in (
                ("the margin for this program's skid", 2 * skid_in(command) + 64, 1.3),
                ("the default margin, which is for any program", doctor["margin"], math.inf)):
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
