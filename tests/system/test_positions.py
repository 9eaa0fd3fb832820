# SPDX-License-Identifier: GPL-2.0
"""Positions that are given by branches, against a stepper's trace and objdump."""

import re

import pytest

import arch
import oracle
from cli import ONE_GUEST
from guest import program
from schedules import FAILED, replay

pytestmark = pytest.mark.guests(ONE_GUEST, "debugx1")


def write(path, name, *lines):
    path.write_text("\n".join(["ibudget-schedule 2", f"command {program(name)}", *lines, ""]))
    return path


def trace_with_ticks(name):
    """Each pc of a run, and the counts that are right behind a branch."""
    code = oracle.listing(name).code
    pcs = [state[arch.PC] for state in oracle.trace(name).states]
    return pcs, [count + 1 for count, pc in enumerate(pcs[:-1])
                 if re.match(arch.COUNTED_BRANCH, code[pc])]


@pytest.mark.parametrize("name", ["branches", "cases/signal"])
def test_each_branch_and_the_step_behind_it(guest, scratch, name):
    pcs, ticks = trace_with_ticks(name)
    lines = []
    for count in ticks[:60]:
        lines.append(f"run T1 1 branch at {pcs[count]:#x}")
        if count + 1 not in ticks and count + 1 < len(pcs):
            lines.append(f"run T1 1 at {pcs[count + 1]:#x}")
    result = replay(guest, write(scratch / "s", name, *lines, "expect exit 0"))
    assert lines and (result.status, result.report["landmarks"]) == (0, len(lines)), result


@pytest.mark.parametrize("index", [150, -5])
def test_many_branches_end_at_the_right_count(guest, scratch, index):
    pcs, ticks = trace_with_ticks("branches")
    count = ticks[index]
    path = write(scratch / "s", "branches",
                 f"run T1 {ticks.index(count) + 1} branches at {pcs[count]:#x}",
                 "signal T1 SIGKILL")
    report = replay(guest, path).report
    assert (report["landmarks"], report["instructions"]) == (1, count)


def test_a_wrong_place_and_a_missing_branch_are_divergences(guest, scratch):
    pcs, ticks = trace_with_ticks("cases/signal")
    for line, words in [
            (f"run T1 1 branch at {pcs[0]:#x}", f"run 1 branches and be at {pcs[0]:#x}, but it is"),
            (f"run T1 {len(ticks) + 1} branches", f"but after {len(ticks)} it has exited")]:
        result = guest.run(["ibudget", "replay", write(scratch / "s", "cases/signal", line)])
        assert result.status == FAILED and words in result.stderr, result.stderr
