# SPDX-License-Identifier: GPL-2.0
"""Every clock and every kind of timer agree, and a long wait takes no time."""

import pytest

from cli import ONE_GUEST
from guest import program
from schedules import assert_same_run, record, replay

TIMERS = program("schedules/timers")
KINDS = ["sleep", "sleep_until", "alarm_clock", "poll", "ppoll", "select", "epoll", "epoll_pwait2",
         "timerfd", "timerfd_until", "posix_timer", "posix_timer_until", "interval_timer",
         "signal_wait", "socket", "message_queue", "semaphore", "system_v", "futex_waitv"]
RINGS = program("schedules/rings")
RING_KINDS = ["request", "deadline", "wait", "eventfd", "own_ring", "link", "link_in_time",
              "update", "removal", "cancellation", "count", "repeats"]
HOUR = 3_600_000
EVENT_LOOP = """
import asyncio, subprocess, time
start = time.monotonic()
asyncio.run(asyncio.sleep(3600))
try:
    subprocess.run(["sleep", "7200"], timeout=3600, capture_output=True)
except subprocess.TimeoutExpired:
    print(round((time.monotonic() - start) / 60))
"""


def assert_each_took(output, least, most):
    rows = [line.split() for line in output.splitlines()]
    assert [row[0] for row in rows] == KINDS
    for row in rows:
        assert all(least <= int(passed) <= most for passed in row[1:]), row


@pytest.mark.guests(ONE_GUEST)
def test_the_real_kernel_ends_each_wait_as_the_program_expects(guest):
    assert_each_took(guest.check([TIMERS, 20, *KINDS]), 10, HOUR)


@pytest.mark.parametrize("options", [[], ["--no-pin"]], ids=["pinned", "unpinned"])
def test_an_hour_passes_at_once_by_each_kind_of_timer(guest, scratch, options):
    recorded = record(guest, scratch / "s", [TIMERS, HOUR, *KINDS], *options, timeout=20)
    assert recorded.status == 0, recorded
    assert_each_took(recorded.stdout, HOUR, HOUR + 5)
    if not options:
        assert recorded.report["risks"] == []
        assert_same_run(replay(guest, scratch / "s", timeout=20), recorded, scratch / "s")


def ring_lengths(output):
    """For each kind: how many lengths have passed, and how many must have."""
    rows = [line.split() for line in output.splitlines()]
    assert [row[0] for row in rows] == RING_KINDS
    return [(int(row[1]), int(row[2])) for row in rows]


@pytest.mark.guests(ONE_GUEST, "6.1x1")
def test_the_real_kernel_completes_each_timeout_of_a_ring_as_the_program_expects(guest):
    assert all(passed >= least
               for passed, least in ring_lengths(guest.check([RINGS, 200, *RING_KINDS])))


@pytest.mark.guests(ONE_GUEST, "6.1x1")
def test_an_hour_passes_at_once_by_each_timeout_of_a_ring(guest, scratch):
    recorded = record(guest, scratch / "s", [RINGS, HOUR, *RING_KINDS], timeout=20)
    assert (recorded.status, recorded.report["risks"]) == (0, []), recorded
    assert all(passed == expected for passed, expected in ring_lengths(recorded.stdout))
    assert_same_run(replay(guest, scratch / "s", timeout=20), recorded, scratch / "s")


@pytest.mark.guests(ONE_GUEST, "6.1x1")
def test_a_linked_timeout_and_its_request_complete_in_one_order(guest, scratch):
    recorded = record(guest, scratch / "s", [RINGS, HOUR, *["link"] * 40], timeout=30)
    assert recorded.stdout == "link 1 1\n" * 40, recorded
    assert_same_run(replay(guest, scratch / "s", timeout=30), recorded, scratch / "s")


@pytest.mark.guests(ONE_GUEST, "6.1x1")
def test_a_wait_on_a_ring_that_outlives_the_run_times_out(guest, scratch):
    assert guest.check(f"ibudget record -q --schedule {scratch}/s -- {RINGS} 100 orphan | "
                       "timeout 20 cat").startswith("orphan ")


@pytest.mark.guests(ONE_GUEST)
def test_a_sleep_by_a_cpu_clock_ends_once_that_much_has_run(guest, scratch):
    recorded = record(guest, scratch / "s", [program("schedules/cpu_sleep")])
    assert (recorded.stdout, recorded.report["risks"]) == ("20 20\n", []), recorded
    assert 39_000_000 < recorded.report["instructions"] < 42_000_000
    assert_same_run(replay(guest, scratch / "s"), recorded, scratch / "s")


@pytest.mark.guests(ONE_GUEST, "6.1x1")
@pytest.mark.parametrize("wait", ["pause", "poll", "epoll", "sleep"])
def test_a_process_that_outlives_the_run_keeps_its_timers(guest, wait):
    assert guest.check(f"""cd $(mktemp -d) && mkfifo news &&
        ibudget record -q --schedule s -- {program("schedules/orphan_timers")} {wait} news &&
        timeout 20 cat news""") == "7 100000\n"


@pytest.mark.guests(ONE_GUEST)
def test_readings_in_the_module_are_those_of_the_tool(guest, scratch):
    """A stop point keeps the module from answering, so this replay has the tool answer each."""
    command = [program("schedules/readings")]
    recorded = record(guest, scratch / "s", command)
    gaps = recorded.stdout.split()[1:]
    assert (recorded.status, gaps) == (0, ["10000", "10000"]), recorded
    assert_same_run(replay(guest, scratch / "s"), recorded, scratch / "s")
    (scratch / "t").write_text(f"ibudget-schedule 2\ncommand {command[0]}\nrun T1 until report\n")
    assert replay(guest, scratch / "t").stdout == recorded.stdout


@pytest.mark.guests(ONE_GUEST)
@pytest.mark.stress
def test_an_event_loop_sees_its_timeouts_pass(guest, scratch):
    recorded = record(guest, scratch / "s", ["/usr/bin/python3", "-S", "-c", EVENT_LOOP])
    assert (recorded.status, recorded.stdout) == (0, "120\n"), recorded
    assert_same_run(replay(guest, scratch / "s"), recorded, scratch / "s")
