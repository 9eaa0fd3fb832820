# SPDX-License-Identifier: GPL-2.0
"""Stops, tracers, served faults, signals and file locks within the program."""

import pytest

from cli import ONE_GUEST
from guest import program
from schedules import DEADLOCK, assert_same_run, record, replay

SERVED = program("schedules/served")


@pytest.mark.parametrize("name", ["page_fault", "stopped_child", "traced_child"])
def test_a_thread_that_is_halted_gives_up_its_turn(guest, scratch, name):
    if name == "page_fault" and guest.run("test -e /proc/sys/vm/unprivileged_userfaultfd").status:
        pytest.skip("the kernel has no userfaultfd")
    recorded = record(guest, scratch / "s", [SERVED, name], timeout=20)
    assert (recorded.status, recorded.stdout) == (0, "served\n"), recorded
    assert_same_run(replay(guest, scratch / "s", timeout=20), recorded, scratch / "s")


def test_a_timers_signal_comes_at_the_same_lap_in_a_replay(guest, scratch):
    recorded = record(guest, scratch / "s", [SERVED, "ticking"])
    assert (recorded.status, len(recorded.stdout.split())) == (0, 3), recorded
    assert (scratch / "s").read_text().count("\nsignal T1 SIGALRM") == 3
    assert recorded.report["risks"] == []
    assert_same_run(replay(guest, scratch / "s", "--strict"), recorded, scratch / "s")


def test_a_file_lock_that_the_program_holds_is_a_deadlock(guest, scratch):
    result = guest.run(["ibudget", "record", "--schedule", scratch / "s", "--", SERVED,
                        "file_lock"], timeout=20)
    assert result.status == DEADLOCK, result
    assert "held by T1" in result.stderr


@pytest.mark.guests(ONE_GUEST, "6.1x1", "debugx1")
def test_a_tracer_of_system_calls_comes_to_its_end(guest, scratch):
    run = record(guest, scratch / "s", ["strace", "-f", "-o", "/dev/null", "sh", "-c",
                                        "sleep 1; echo done"])
    assert (run.status, run.stdout) == (0, "done\n"), run
    assert "traces another's system calls" in run.stderr
