# SPDX-License-Identifier: GPL-2.0
"""A wait is part of a deadlock only where nothing outside the tree can end it."""

import re

import pytest

from cli import ONE_GUEST
from guest import NOBODY, ROOT, program
from schedules import DEADLOCK, MARGIN, record, replay, turns, write
from users import open_to_all

RESCUED = program("schedules/rescued")
STUCK = program("schedules/stuck")
RESCUES = re.findall(r'^\t\{ "(\w+)",', (ROOT / "tests/programs/schedules/rescued.c").read_text(),
                     re.MULTILINE)
# Each of these has a near twin among the others.
VARIANTS = ["send_timeout", "named_semaphore", "sent_socket", "ring_writes_to_a_pipe",
            "signal_for_input", "signal_for_a_message", "lock_like_rusts", "system_v_memory",
            "pipe_opened_late_beside_a_timeout"]
# The program names its helper, which it cannot see from a pid namespace.
NEED_REAL_IDS = ["pipe_of_the_helper", "traced_helper"]
# A search expects no such signal from another process, but these come from the kernel.
ORDERED_SIGNALS = ["signal_for_input", "signal_for_a_message"]
ADDRESS = "0x[0-9a-f]+"
DEADLOCKS = {
    "pair_beside_a_socket": r"input on descriptor 3 \(socket\)",
    "eventfd_passed_within": r"input on descriptor 6 \(eventfd\)",
    "pipe_opened_again": r"input on descriptor 5 \(pipe\)",
    "polled_pipe_and_eventfd": r"one of its descriptors: 3 \(pipe\), 5 \(eventfd\)",
    "anonymous_memory": f"a futex at {ADDRESS} in shared memory",
    "memory_file": f"a futex at {ADDRESS} in shared memory from /memfd:table .*",
    "unlinked_semaphore": f"a futex at {ADDRESS} in shared memory from /dev/shm/sem.*",
    "lock_of_the_dead_beside_a_handler": "lock",
}
pytestmark = pytest.mark.guests(ONE_GUEST)


def waits_of(run):
    assert (run.status, run.report["outcome"]) == (DEADLOCK, "deadlock"), run
    return [(wait["thread"], wait["object"], wait["holder"]) for wait in run.report["waits"]]


@pytest.mark.parametrize("name", [
    pytest.param(name, marks=[pytest.mark.stress] * (name in VARIANTS)) for name in RESCUES])
def test_a_wait_that_the_outside_can_end_is_no_deadlock(guest, scratch, name):
    options = ["--real-ids"] * (name in NEED_REAL_IDS)
    run = record(guest, scratch / "s", [RESCUED, name], *options, prefix=[RESCUED, name])
    assert (run.status, run.stdout) == (0, "rescued\n"), run
    if not run.report["risks"]:
        replayed = replay(guest, scratch / "s", "--strict", timeout=20)
        assert (replayed.status, replayed.stdout) == (0, "rescued\n"), replayed


def test_a_poll_finds_all_that_an_exit_or_an_exec_has_closed(guest, scratch):
    run = record(guest, scratch / "s", [program("schedules/hangups")])
    assert (run.status, run.stdout) == (0, "200\n" * 8), run
    assert replay(guest, scratch / "s").stdout == run.stdout


@pytest.mark.parametrize("name", ORDERED_SIGNALS)
def test_a_search_waits_for_a_signal_that_was_ordered(guest, scratch, name):
    result = guest.run([RESCUED, name, "ibudget", "explore", *MARGIN, "--runs", 1,
                        "--schedule", scratch / "s", RESCUED, name])
    assert result.status == 0 and "SIGURG came" in result.stderr, result


def test_a_socket_that_yama_hides_is_judged_by_the_calls_that_were_seen(guest, scratch):
    with open_to_all(guest), guest.settings("/proc/sys/kernel/yama", ptrace_scope=2):
        timed = record(guest, scratch / "s", [RESCUED, "receive_timeout_set_by_a_child"],
                       user=NOBODY)
        stuck = record(guest, scratch / "t", [STUCK, "eventfd_passed_within"], user=NOBODY)
    assert (timed.status, timed.stdout) == (0, "rescued\n"), timed
    assert "timeout T1" in turns(scratch / "s") and waits_of(stuck)


def test_a_slow_file_system_is_waited_for_within_the_turn(guest, scratch):
    guest.check("touch /tmp/slow")
    run = record(guest, scratch / "s", ["/bin/sh", "-c", "echo written >>/tmp/slow"],
                 prefix=[program("schedules/slow_file"), "/tmp/slow"])
    assert guest.check("cat /tmp/slow && rm /tmp/slow") == ""
    assert (run.status, run.stdout) == (0, "written\n"), run
    assert (run.report["turns"], run.report["risks"]) == (1, [])


@pytest.mark.parametrize("name", DEADLOCKS)
def test_what_never_left_the_tree_deadlocks_at_once(guest, scratch, name):
    [(thread, text, _)] = waits_of(record(guest, scratch / "s", [STUCK, name]))
    assert thread == "T1" and re.fullmatch(DEADLOCKS[name], text)


@pytest.mark.stress
def test_a_wait_in_doubt_is_the_deadlock_that_a_schedule_expects(guest, scratch):
    path = write(scratch / "s", [STUCK, "memory_in_doubt"], "run T1 until block", "expect deadlock")
    run = replay(guest, path)
    assert "/SYSV" in waits_of(run)[0][1] and "the outside world may bring" in run.stderr


@pytest.mark.parametrize("kind", ["plain", "recursive", "shared", "robust", "priority"])
def test_each_kind_of_mutex_has_a_holder(guest, scratch, kind):
    assert waits_of(record(guest, scratch / "s", [STUCK, f"{kind}_mutex"])) == [
        ("T1", "T3 to exit", None), ("T2", "a signal", None), ("T3", "lock", "T1")]


@pytest.mark.parametrize("kind", ["plain", "priority"])
def test_holders_are_found_in_a_pid_namespace(guest, scratch, kind):
    command = ["/usr/bin/unshare", "--pid", "--fork", STUCK, f"{kind}_mutex"]
    assert waits_of(record(guest, scratch / "s", command)) == [
        ("T1", "a child process", None), ("T2", "T4 to exit", None), ("T3", "a signal", None),
        ("T4", "lock", "T2")]
