# SPDX-License-Identifier: GPL-2.0
"""The examples, and the commands of docs/start.md as they are printed."""

import re
import shutil

import pytest

from cli import ONE_GUEST
from guest import ROOT, program

pytestmark = pytest.mark.guests(ONE_GUEST)


def test_a_function_gets_the_same_budget_each_time(guest):
    outputs = {guest.check([program("examples/budget")]) for _ in range(3)}
    [output] = outputs
    # The Collatz sequence of 27 has 111 steps.
    laps = re.fullmatch(r"27: done in 111 laps\n0: gave up after (\d+) laps\n", output)[1]
    assert 100_000 / 20 < int(laps) < 100_000 / 4


def test_the_scheduler_runs_a_threaded_program_in_turns(guest):
    def turns(quantum):
        result = guest.run([program("examples/scheduler"), quantum, program("races/correct")])
        assert result.status == 0, result
        return int(re.fullmatch(r"3 threads took (\d+) turns\n", result.stderr)[1])

    assert turns(500) > 3 * turns(100_000)


def test_the_tutorial(guest, scratch):
    """Each line that it shows must be in the output, with anything in place of three dots."""
    blocks = re.findall(r"```console\n(.*?)```", (ROOT / "docs/start.md").read_text(), re.S)
    steps = re.findall(r"^\$ (.*\n(?:> .*\n)*)((?:(?!\$ ).*\n)*)", "".join(blocks), re.M)
    assert len(steps) > 5
    shutil.copy(ROOT / "examples/flaky.c", scratch)
    for command, shown in steps:
        command = command.replace("\n> ", "\n")
        output = guest.run(f"cd {scratch}; exec 2>&1; {command}", timeout=300).stdout
        for line in shown.splitlines():
            pattern = ".*".join(map(re.escape, line.split("...")))
            assert re.search(f"^{pattern}$", output, re.M), (command, output)
