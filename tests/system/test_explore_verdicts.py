# SPDX-License-Identifier: GPL-2.0
"""A search fails a program only for the program's fault, and passes only one that it has judged."""

import re

import pytest

from cli import ONE_GUEST
from guest import program
from schedules import DEADLOCK, FAILED, record, replay, turns
from searches import assert_none_left, explore, sliced, within

VERDICTS = program("searched/verdicts")
BRIEF = ["--hang", "0.5s", "--reduce-time", 0]
pytestmark = pytest.mark.guests(ONE_GUEST)


@pytest.mark.parametrize("workload, wait, run", [
    ("wait", "input on descriptor 3 (/dev/ptmx)", "plain"),
    ("race_then_wait", "input on descriptor 3 (/dev/ptmx)", "later"),
    ("race_then_poll", "the end of its sleep", "later"),
    ("race_then_stop", "SIGCONT", "later")])
def test_a_hang_is_a_failure_that_replays(guest, scratch, workload, wait, run):
    path = scratch / "s"
    result, report = explore(guest, path, *BRIEF, VERDICTS, workload)
    assert (result.status, report["outcome"], report["replays"]) == (1, "hang", 3)
    assert report["plain"] == (run == "plain")
    assert [(one["thread"], one["object"]) for one in report["waits"]] == [("T1", wait)]
    assert path.read_text().endswith("\nexpect hang\n") and len(turns(path)) < 40
    replayed = replay(guest, path, "--hang", "0.5s", prefix=within(scratch))
    assert (replayed.status, replayed.report["outcome"]) == (DEADLOCK, "hang")
    assert replayed.report["waits"] == report["waits"]
    assert_none_left(guest, "verdicts")


def test_a_replay_that_does_not_hang_says_so(guest, scratch):
    (scratch / "s").write_text(f"ibudget-schedule 1\ncommand {VERDICTS} race_then_poll\n"
                               "expect hang\n")
    replayed = replay(guest, scratch / "s", "--check")
    assert replayed.status == FAILED
    assert "expected hang, but the run ended with exit 0" in replayed.report["divergence"]


def test_one_long_timeout_is_no_hang(guest, scratch):
    _, report = explore(guest, scratch / "s", "--only-find", VERDICTS, "race_then_sleep_once")
    assert (report["outcome"], report["exit_code"], report["timeouts"]) == ("exited", 3, 2)


def test_a_thread_that_polls_a_clock_soon_gives_way(guest, scratch):
    result, report = explore(guest, scratch / "s", "--runs", 1, VERDICTS, "poll_a_clock")
    assert (result.status, report["runs"]) == (0, 1), result
    assert 50_000 < report["instructions"] < 200_000


def test_only_run_1_is_cut_off_by_the_time_limit(guest, scratch):
    result, report = explore(guest, scratch / "s", "--time", "0.5s", VERDICTS, "wait")
    assert (result.status, report["found"], report["runs"]) == (FAILED, False, 0)
    assert "run 1 had not ended" in report["problem"]
    assert_none_left(guest, "verdicts")


@pytest.mark.stress
def test_a_later_run_is_judged_after_the_time_limit(guest, scratch):
    result, report = explore(guest, scratch / "s", "--time", "10s", "--hang", "12s", "--only-find",
                             VERDICTS, "race_then_wait")
    assert (result.status, report["outcome"]) == (1, "hang") and report["seconds"] > 12


@pytest.mark.stress
def test_a_child_that_is_stopped_and_continued_is_no_hang(guest, scratch):
    result, report = explore(guest, scratch / "s", "--runs", 5, VERDICTS, "stop_a_child")
    assert (result.status, report["found"], report["runs"]) == (0, False, 5)
    assert_none_left(guest, "verdicts")


def test_a_failure_that_needs_a_long_delay_is_a_stall(guest, scratch):
    result, report = explore(guest, scratch / "s.sched", "--runs", 12, VERDICTS, "watchdog")
    assert (result.status, report["found"], report["runs"]) == (0, False, 12)
    [stall] = report["stalls"]
    assert (stall["exit_code"], stall["option"]) == (1, "--max-delay 2s")
    assert 1.99 < stall["delay"] <= 2
    assert sorted(map(str, scratch.iterdir())) == [stall["schedule"], stall["schedule"] + ".inputs"]
    assert replay(guest, stall["schedule"], "--check").status == 0

    result = guest.run(within(scratch, "ibudget", "explore", *stall["option"].split(), VERDICTS,
                              "watchdog"), timeout=300)
    assert result.status == 1
    assert re.match(r"ibudget: run \d+ ends with exit 1 after 1 timeout, with threads delayed by "
                    r"(1,99\d|2,000) ms; ", result.stderr)


def test_a_short_delay_counts_unless_none_may(guest, scratch):
    _, report = explore(guest, scratch / "s", "--only-find", VERDICTS, "hasty_watchdog")
    assert (report["exit_code"], report["timeouts"], report["stalls"]) == (1, 1, [])
    result, report = explore(guest, scratch / "s", "--only-find", "--max-delay", 0, "--runs", 12,
                             VERDICTS, "hasty_watchdog")
    assert (result.status, len(report["stalls"])) == (0, 1)


@pytest.mark.parametrize("workload", sliced(
    ["sleep_beside_an_event_loop", "yield_to_a_sleeper", "watchdog_of_long_work",
     "yield_to_a_poll", "count_yields_in_memory"],
    ["sleep_beside_an_event_loop", "yield_to_a_sleeper"]))
def test_time_passes_for_a_correct_program(guest, scratch, scale, workload):
    runs = scale(2, 6)
    result, report = explore(guest, scratch / "s", "--runs", runs, VERDICTS, workload)
    assert (result.status, report["runs"]) == (0, runs)


def test_a_spin_on_a_sleeper_is_no_delay(guest, scratch):
    result, report = explore(guest, scratch / "s", "--only-find", VERDICTS, "spin_then_race")
    assert (result.status, report["timeouts"], report["delay"]) == (1, 1, 0)


def test_a_real_timeout_moves_the_clock_in_a_recording_and_its_replay(guest, scratch):
    path = scratch / "s"
    assert record(guest, path, [VERDICTS, "event_loop"]).stdout == "0\n"
    assert turns(path).count("timeout T1") == 3
    assert replay(guest, path, "--check").stdout == "0\n"


@pytest.mark.parametrize("workload", ["alarm_beside_slow_calls", "timer_with_a_deadline"])
def test_no_timer_runs_out_because_ibudget_is_slow(guest, scratch, workload):
    result, report = explore(guest, scratch / "s", "--runs", 3, VERDICTS, workload)
    assert (result.status, report["found"], report["problem"]) == (0, False, None)


@pytest.mark.parametrize("workload", ["make_a_directory", "race_with_a_lock_file"])
def test_a_failure_that_the_plain_schedule_now_has_is_no_verdict(guest, scratch, workload):
    result, report = explore(guest, scratch / "s", VERDICTS, workload)
    assert (result.status, report["found"]) == (FAILED, False)
    assert "the plain schedule passed in run 1 and now ends with exit" in report["problem"]
    assert turns(scratch / "s") and report["schedule"] == str(scratch / "s")


@pytest.mark.parametrize("fate", sliced(["sleeps", "pauses", "fails", "spins"],
                                        ["sleeps", "pauses", "fails"]))
def test_the_verdict_is_the_first_processes(guest, scratch, fate):
    result, report = explore(guest, scratch / "s", "--runs", 3, VERDICTS, f"daemon_that_{fate}")
    assert (result.status, report["runs"]) == (0, 3)
    assert (scratch / "runs").stat().st_size == 3
    assert_none_left(guest, "verdicts")


def test_record_and_replay_release_what_is_left_behind(guest, scratch):
    for arguments in ["record", "--schedule", "s", VERDICTS, "daemon_that_sleeps"], ["replay", "s"]:
        guest.check(within(scratch, "ibudget", *arguments))
        guest.check(f"cd {scratch}; touch go; until rmdir woke; do sleep 0.1; done; rm go runs",
                    timeout=10)
    assert (scratch / "s").read_text().endswith("\nexpect exit 0\n")


def test_sigterm_ends_a_recording_whose_thread_is_stopped(guest, scratch):
    result = guest.run(f"""cd {scratch}; ibudget record --schedule s {VERDICTS} stay_stopped &
                           until pgrep -r T -x verdicts; do sleep 0.1; done
                           kill $!; wait $!""")
    assert result.status == 143 and turns(scratch / "s")
    assert_none_left(guest, "verdicts")
