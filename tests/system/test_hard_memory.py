# SPDX-License-Identifier: GPL-2.0
"""Under a schedule, memory that is bad, absent or hidden has the effect that it has without."""

import errno

import pytest

from cli import ONE_GUEST
from guest import program
from schedules import assert_same_run, record, replay, turns
from users import USER, cases, open_to_all, run_case

TIMED = program("schedules/timed")
pytestmark = pytest.mark.guests(ONE_GUEST)


def test_a_remainder_that_cannot_be_written_is_a_fault(guest, scratch):
    native = guest.check([TIMED, "remainders"])
    for line in "good = -4", "read-only = -14", "spoilt = -14", "mended = -4":
        assert f"{line}\n" in native
    recorded = record(guest, scratch / "s", [TIMED, "remainders"])
    assert (recorded.stdout, recorded.report["risks"]) == (native, [])
    assert_same_run(replay(guest, scratch / "s"), recorded, scratch / "s")


def test_a_handler_in_front_of_a_sleep_is_no_part_of_it(guest):
    result = record(guest, "/dev/null", [TIMED, "handler_first"], "--seed", 1)
    assert set(result.stdout.strip().splitlines()) == {"whole, none left", "cut, some left"}


@pytest.mark.parametrize("memory", ["secret", "keyed"])
def test_a_hidden_timeout_takes_its_time(guest, memory):
    native = guest.check([TIMED, memory])
    assert native.count("in time\n") == 5
    # Yama then keeps the tool from asking the socket for its timeout.
    with open_to_all(guest), guest.settings("/proc/sys/kernel/yama", ptrace_scope=2):
        recorded = record(guest, "/dev/null", [TIMED, memory], user=USER)
    assert (recorded.status, recorded.stdout) == (0, native)


def test_a_timeout_in_secret_memory_that_was_inherited_takes_its_time(guest, scratch):
    native = guest.check([TIMED, TIMED, "inherited"])
    assert native.count("in time\n") == 5
    recorded = record(guest, scratch / "s", [TIMED, "inherited"], prefix=[TIMED])
    assert (recorded.status, recorded.stdout) == (0, native)
    assert turns(scratch / "s").count("timeout T1") == 5


def test_the_default_protection_key_counts_too(guest):
    closed = program("schedules/closed_key")
    assert guest.run([closed]).status == errno.EFAULT
    assert record(guest, "/dev/null", [closed]).status == errno.EFAULT


@pytest.mark.parametrize("case", cases("pages"))
def test_case(guest, case):
    run_case(guest, case)
