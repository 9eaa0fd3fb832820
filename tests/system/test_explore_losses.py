# SPDX-License-Identifier: GPL-2.0
"""A search loses no failure and no input, and leaves no process and no heap of output."""

import json
import random
import re
import shlex

import pytest

from cli import ONE_GUEST
from guest import program
from schedules import replay
from searches import assert_none_left, explore, sliced, within

LOSSES = program("searched/losses")
LOST_UPDATE = program("races/lost_update")
SIGNALS = {"TERM": 143, "INT": 130, "KILL": 137}
pytestmark = pytest.mark.guests(ONE_GUEST)


def kill_search(guest, directory, signal, moment, *arguments):
    """Sends `signal` after the shell text `moment`. Gives the status and the seconds to the end."""
    # A background job would ignore SIGINT.
    status, nanoseconds = guest.check(f"""cd {directory}
        env --default-signal ibudget explore --json -o report {shlex.join(arguments)} \
            >/dev/null 2>&1 &
        {moment}
        sent=$(date +%s%N); kill -{signal} $!; wait $!
        echo $? $(($(date +%s%N) - sent))""", timeout=300).split()
    return int(status), int(nanoseconds) / 1e9


def assert_replays(guest, path):
    # The replay leaves the program's stray process behind, as a plain run would.
    status = replay(guest, path, "--check").status
    guest.run("pkill -KILL -x losses")
    assert status == 0


@pytest.mark.parametrize("seed", sliced(range(50), range(3)))
def test_a_search_that_is_killed_at_a_random_moment(guest, scratch, request, seed):
    signal, chance = list(SIGNALS)[seed % 3], random.Random(seed)
    is_after_failure = seed < 3 or chance.random() < 0.7
    moment = "until [ -s losses.sched ]; do sleep 0.02; done; " if is_after_failure else ""
    status, seconds = kill_search(guest, scratch, signal,
                                  f"{moment}sleep {3 * chance.random() ** 2:.3f}", LOSSES, "crowd")
    assert_none_left(guest, "losses")
    assert guest.check("ibudget list --json") == '{"budgets": []}\n'
    path, report = scratch / "losses.sched", scratch / "report"
    is_announced = report.exists() and json.loads(report.read_text() or "{}").get("found")
    assert status == (1 if is_announced and status == 1 else SIGNALS[signal])
    if is_after_failure and signal != "KILL":
        assert is_announced and status == 1
    if is_announced or is_after_failure:
        assert_replays(guest, path)
    if request.config.getoption("stress"):
        assert seconds < 1


@pytest.mark.parametrize("signal", SIGNALS)
def test_a_program_that_ignores_signals_ends_with_its_search(guest, scratch, signal):
    status, _ = kill_search(guest, scratch, signal, "until [ -e started ]; do sleep 0.1; done",
                            LOSSES, "never_ends")
    assert status == SIGNALS[signal]
    assert_none_left(guest, "losses")


def test_a_program_ends_with_a_worker_that_is_killed(guest, scratch):
    moment = """until [ -e started ] && [ $(ps -o sid= -C losses | sort -u | wc -l) = 2 ]
                do sleep 0.1; done; pkill -STOP -P $!"""
    # A worker that is stopped cannot end the program, so the search kills it.
    assert kill_search(guest, scratch, "TERM", moment, LOSSES, "never_ends")[0] == SIGNALS["TERM"]
    assert_none_left(guest, "losses")


def test_a_failure_is_on_disk_before_any_other_run(guest, scratch, real_ids):
    # The run after the first failure finds the file, and then kills the search.
    (scratch / "run").write_text(f"""
        read state <state; read search <pid
        [ $state != failed ] || {{ cp s seen; kill -KILL $search; }}
        {LOST_UPDATE} && exit
        echo failed >state
        exit 1""")
    result = guest.run(f"""cd {scratch}; echo passed >state; echo $$ >pid
                           exec ibudget explore --schedule s sh run""", timeout=600)
    assert result.status == 137
    assert (scratch / "seen").read_text().endswith("\nexpect exit 1\n")
    (scratch / "state").write_text("passed\n")
    assert replay(guest, "seen", "--check", prefix=within(scratch)).status == 0


@pytest.mark.stress
def test_the_time_for_reducing_is_bounded(guest, scratch):
    def preemptions(time):
        _, report = explore(guest, scratch / "s", "--reduce-time", time, LOSSES, "crowd")
        assert report["replays"] == 3
        return report["preemptions"]

    assert preemptions(0) > preemptions("10m") == 1


def test_two_searches_in_one_directory_keep_both_results(guest, scratch):
    # Neither ends its first run before the other has begun.
    (scratch / "meet").write_text("""#!/bin/sh
        touch $1; until [ -e 3 ] && [ -e 4 ]; do :; done; exit $1""")
    (scratch / "meet").chmod(0o755)
    guest.run(f"cd {scratch}; ibudget explore ./meet 3 & ibudget explore ./meet 4; wait",
              timeout=300)
    ends = {path.name: path.read_text().splitlines()[-1] for path in scratch.glob("*.sched")}
    assert sorted(ends) == ["meet-2.sched", "meet.sched"]
    assert sorted(ends.values()) == ["expect exit 3", "expect exit 4"]


@pytest.mark.parametrize("writer, workload, size", [
    ("cat in", "sum_input", 10),
    ("sleep 1; head -c 4 in; sleep 0.5; tail -c +5 in", "poll_then_sum_input", 10),
    pytest.param("cat in", "sum_input", 2_500_000, marks=pytest.mark.stress)])
def test_piped_input_reaches_every_run(guest, scratch, writer, workload, size):
    data = random.Random(size).randbytes(size)
    (scratch / "in").write_bytes(data)
    result, report = explore(guest, scratch / "s", "-j", 2, "--reduce-time", 0, LOSSES, workload,
                             prefix=["sh", "-c", f'({writer}) | "$@"', "sh"])
    assert (report["plain"], report["replays"]) == (False, 3)
    assert result.stdout == f"{size} {sum(data)}\n"
    guest.check(f"cd {scratch}; cat in | ibudget replay --check s")


def test_input_that_no_run_reads_is_left_for_the_next_command(guest, scratch):
    assert guest.check(f"cd {scratch}; echo next | (ibudget explore true; cat)") == "next\n"


def test_a_runs_output_takes_bounded_memory(guest, scratch):
    result, _ = explore(guest, scratch / "s", "--only-find", LOSSES, "flood")
    written, kept = 600 * 2**20 + len("firstlast"), 2 * 2**20
    assert result.stdout == "first" + "x" * (kept - len("firstlast")) + "last"
    assert f"{written - kept:,} bytes in the middle of the run's stdout" in result.stderr
    most_kib = int(re.search(r"^\d+$", result.stderr, re.M)[0])
    assert 0 < most_kib * 1024 < written / 2


def test_a_failing_run_calls_no_crash_handler(guest, scratch):
    (scratch / "handler").write_text(f"#!/bin/sh\necho $1 >>{scratch}/calls\n")
    (scratch / "handler").chmod(0o755)
    crash = "sh -c 'kill -ABRT $$'"
    calls = guest.check(f"""cd {scratch}; pattern=/proc/sys/kernel/core_pattern; old=$(cat $pattern)
        echo '|{scratch}/handler search' >$pattern; ibudget explore {crash}
        echo '|{scratch}/handler plain' >$pattern; {crash}
        until grep -q plain calls; do sleep 0.1; done
        echo "$old" >$pattern; cat calls""")
    assert calls == "plain\n"
    assert (scratch / "sh.sched").read_text().endswith("\nexpect signal SIGABRT\n")


def test_a_signal_keeps_a_failure_that_had_overtaken_another_run(guest, scratch, real_ids):
    # Runs 3 and 4 start together. The worker with the lower pid has run 3, which never ends.
    (scratch / "run").write_text("""
        echo $PPID >>workers
        [ $(wc -l <workers) -gt 2 ] || exit 0
        until [ $(wc -l <workers) = 4 ]; do :; done
        [ $PPID = $(sort -n workers | tail -1) ] && exit 7
        until [ "$(ps -o state= $(sort -n workers | tail -1))" = Z ]; do :; done
        kill $(cat pid); while :; do :; done""")
    result = guest.run(f"""cd {scratch}; echo $$ >pid
        exec ibudget explore --json -o report --strategy uniform --limit 1T -j 2 --schedule s sh run
        """, timeout=300)
    report = json.loads((scratch / "report").read_text())
    assert (result.status, report["runs"], report["exit_code"]) == (1, 4, 7)
    assert (scratch / "s").read_text().endswith("\nexpect exit 7\n")
