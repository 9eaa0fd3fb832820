# SPDX-License-Identifier: GPL-2.0
"""A replay with long turns against a plain run, on one CPU."""

import json
import subprocess
import tempfile
from collections.abc import Iterator
from statistics import median

from commands import cpu_times, program
from figure import Figure
from searches import be_patient

GUESTS = ["intel", "zen", "neoverse"]
ROUNDS = 3
# A turn is half as long on average, and half of them continue the one before.
QUANTUM = "1,100,000"


def run() -> Iterator[Figure]:
    command = [program("spinners"), "2", "50000000"]
    with tempfile.NamedTemporaryFile() as file:
        report = json.loads(subprocess.check_output(
            ["ibudget", "record", "--json", "-o", "-", "--quantum", QUANTUM, "--schedule",
             file.name, "--", *command]))

        def one_round() -> list[float]:
            be_patient()
            return cpu_times([["env", "ibudget", "replay", "-q", "--strict", file.name], command])

        ours, plain = zip(*(one_round() for _ in range(ROUNDS)))
    ratios = [mine / base for mine, base in zip(ours, plain)]
    yield Figure("a replay's CPU time over that of a plain run", median(ratios), ratios,
                 f"{median(ours):.2f} s against {median(plain):.2f} s; {report['turns']} turns",
                 at_most=1.1)
