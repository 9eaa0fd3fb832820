# SPDX-License-Identifier: GPL-2.0
"""A replay with long turns against a plain run, on one CPU."""

import json
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path
from statistics import median

from commands import program, sharing_a_cpu
from figure import Figure
from searches import be_patient

GUESTS = ["intel", "zen", "neoverse"]
ROUNDS = 3
# A turn is half as long on average, and half of them continue the one before.
QUANTUM = "1,100,000"


def cpu_times(commands: list[list[str]]) -> list[float]:
    """Side by side. A wait() would leave out a program that is in a pid namespace of its own."""
    groups = [Path(tempfile.mkdtemp(dir="/sys/fs/cgroup")) for _ in commands]
    with sharing_a_cpu():
        runs = [subprocess.Popen(["sh", "-c", 'echo 0 >"$0/cgroup.procs" && exec "$@"', group,
                                  *command]) for group, command in zip(groups, commands)]
    assert not any([run.wait() for run in runs])
    seconds = [int((group / "cpu.stat").read_text().split()[1]) / 1e6 for group in groups]
    for group in groups:
        group.rmdir()
    return seconds


def run() -> Iterator[Figure]:
    command = [program("spinners"), "2", "50000000"]
    with tempfile.NamedTemporaryFile() as file, tempfile.NamedTemporaryFile() as notes:
        report = json.loads(subprocess.check_output(
            ["ibudget", "record", "--json", "-o", "-", "--quantum", QUANTUM, "--schedule",
             file.name, "--", *command]))

        def one_round() -> list[float]:
            be_patient()
            return cpu_times([["ibudget", "replay", "--json", "-o", notes.name, "--strict",
                               file.name], command])

        ours, plain = zip(*(one_round() for _ in range(ROUNDS)))
        last = json.loads(Path(notes.name).read_text())
    ratios = [mine / base for mine, base in zip(ours, plain)]
    yield Figure("a replay's CPU time over that of a plain run", median(ratios), ratios,
                 f"{median(ours):.2f} s against {median(plain):.2f} s; {report['turns']} turns; "
                 f"{last['traps']} traps and {last['overshoots']} overshoots in the last round",
                 at_most=1.1)
