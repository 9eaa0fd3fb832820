# SPDX-License-Identifier: GPL-2.0
"""Two calls that the tool knows by their rows alone. tests/sim/test_rows.c takes those away."""

import pytest

from cli import ONE_GUEST
from guest import program
from schedules import DEADLOCK, record, replay, write

ROWS = program("schedules/rows")
pytestmark = pytest.mark.guests(ONE_GUEST)


def objects_of(run):
    return [wait["object"] for wait in run.report["waits"]]


def test_recvmmsg_on_an_inside_socket_is_a_named_deadlock(guest, scratch):
    run = record(guest, scratch / "s", [ROWS, "recvmmsg"])
    assert (run.status, run.report["outcome"]) == (DEADLOCK, "deadlock"), run
    assert objects_of(run) == ["input on descriptor 3 (socket)"]


def test_epoll_pwait2_on_an_inside_socket_is_a_named_deadlock(guest, scratch):
    run = record(guest, scratch / "s", [ROWS, "epoll_pwait2"])
    assert (run.status, run.report["outcome"]) == (DEADLOCK, "deadlock"), run
    assert objects_of(run) == ["one of its descriptors: 3 (socket)"]


def test_that_deadlock_is_still_the_hang_that_format_1_expects(guest, scratch):
    path = write(scratch / "s", [ROWS, "epoll_pwait2"], "expect hang")
    run = replay(guest, path, "--hang", "0.1s")
    assert (run.status, run.report["outcome"]) == (DEADLOCK, "hang"), run
    assert objects_of(run) == ["one of its descriptors: 3 (socket)"]


@pytest.mark.parametrize("call", ["recvmmsg", "epoll_pwait2"])
def test_a_timeout_is_no_deadlock_and_moves_the_clock(guest, scratch, call):
    run = record(guest, scratch / "s", [ROWS, call, "timed"])
    assert (run.status, run.stdout) == (0, "100\n"), run
