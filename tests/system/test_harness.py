# SPDX-License-Identifier: GPL-2.0
"""The checks themselves: each must be able to fail."""

import dataclasses
import os
import re
import subprocess
import sys

import pytest

import arch
import oracle
from guest import NOBODY, ROOT, GuestError, Result, program
from skips import SKIPS
from sweep import (INEXACT, Launch, Stop, assert_counted, assert_every_turn, judge, margin,
                   stepped, strided, sweep)


def test_streams_and_status_come_back_apart(guest):
    result = guest.run("cat; id -u >&2; exit 3", stdin="a\0\udcff\n", user=NOBODY)
    assert result == Result(3, "a\0\udcff\n", f"{NOBODY}\n")


def test_a_command_that_overruns_fails_and_the_guest_lives_on(guest):
    with pytest.raises(GuestError, match="still running"):
        guest.run(["sleep", "100"], timeout=0.2)
    assert guest.run("kill -TRAP $$").status == 133


@pytest.mark.guests("6.12x1")
@pytest.mark.parametrize("size, stride", [(0, 1), (1, 3), (2, 4), (100, 5)])
def test_a_sweep_that_never_starts_the_counter_is_found_out(guest, size, stride):
    """Its system calls take no trap, so it does have fewer steps than instructions."""
    trace, reference = oracle.trace("cases/syscall"), stepped(guest, "cases/syscall")
    launches = sweep(guest, "cases/syscall", strided(trace, stride), margin(size))
    judge(launches, trace, status=0)
    assert all(launch.stops[-1].steps < trace.total for launch in launches)
    for claimed in size, 0:
        with pytest.raises(AssertionError, match="the counter ran in 0 of"):
            assert_counted(launches, reference, claimed)
    with pytest.raises(AssertionError):
        assert_every_turn(launches[1:], range(1, trace.total), stride)


def test_the_stepper_and_the_closed_form_agree():
    states = oracle.parse(arch.run_oracle([program("spin")], 200)).states
    for count in range(20, 200):
        assert not oracle.Spin.mismatch(count, states[count])
        assert oracle.Spin.mismatch(count + 1, states[count])


def test_the_docs_give_each_reason_for_a_skip():
    page = (ROOT / "docs/develop/testing.md").read_text()
    assert [reason for reasons in SKIPS.values() for reason in reasons if reason not in page] == []


def test_every_file_of_tests_has_one_on_the_debug_kernel():
    listing = subprocess.check_output(
        [sys.executable, "-m", "pytest", "--collect-only", "-q", "tests/system", "--guest=debug",
         "--guest=debugx1"], cwd=ROOT, env={**os.environ, "IBUDGET_ARCH": "x86_64"}, text=True)
    # The first two are large runs of kinds that other files have too, and the third is for stress.
    files = {path.stem[len("test_"):] for path in ROOT.glob("tests/system/test_*.py")}
    files -= {"gzip", "many_runs", "release"}
    skipped = {entry for entries in SKIPS["x86_64"].values() for entry in entries}
    assert files - skipped - set(re.findall(r"/test_(\w+)\.py::", listing)) == set()


def test_the_judge_finds_each_kind_of_wrong_stop():
    trace = oracle.trace("cases/self_jump")

    def stop_at(count):
        state = trace.states[count]
        return Stop(3, "expired", 0, 3, 0, 0, state[arch.PC], state[arch.SP], 0, False, state)

    right = stop_at(3)
    judge([Launch([right], 0, 0)], trace, status=0)
    wrong_stops = [stop_at(2), stop_at(4), dataclasses.replace(stop_at(4), instructions=4),
                   dataclasses.replace(right, flags=INEXACT),
                   dataclasses.replace(right, outcome="lost"),
                   dataclasses.replace(right, outcome="exited", instructions=trace.total)]
    for launch in [Launch([right], 1, 0), *(Launch([stop], 0, 0) for stop in wrong_stops)]:
        with pytest.raises(AssertionError):
            judge([launch], trace, status=0)
    overshot = dataclasses.replace(stop_at(4), outcome="overshot", instructions=4)
    judge([Launch([overshot], 0, 0)], trace, late=1)
    with pytest.raises(AssertionError):
        judge([Launch([dataclasses.replace(overshot, by_step_engine=True)], 0, 0)], trace, late=1)
