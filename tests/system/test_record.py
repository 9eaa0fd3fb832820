# SPDX-License-Identifier: GPL-2.0
"""A recording replays to the same output and landmarks, or says why it may not."""

import contextlib
import lzma
import random

import pytest

import arch
from cli import ONE_GUEST, assert_error
from counters import CORRECTABLE, UNCORRECTABLE, apart, faulty
from guest import TWO_CPUS, program
from schedules import (FAILED, INSIDE, MARGIN, OUTSIDE, assert_same_run, record, replay, turns,
                       write)

WORKLOADS = ["mutexes", "conditions", "timed_waits", "barriers", "spin_locks", "pipes", "forks",
             "spawns", "execs", "exit_group", "crowd"]
THREADED_PYTHON = """
import threading, time
order, lock = [], threading.Lock()
def work(name):
    for i in range(20):
        sum(range(3000))
        with lock:
            order.append(name)
        time.sleep(i % 3 / 10000)
threads = [threading.Thread(target=work, args=(name,)) for name in "abc"]
[thread.start() for thread in threads]
[thread.join() for thread in threads]
print("".join(order), hash("seeded"), time.time())
"""
# A calibration made under faults must not outlast them.
CALIBRATE_ANEW = ["sh", "-c", apart('"$@"'), "sh"]
one_guest = pytest.mark.guests(ONE_GUEST)


@contextlib.contextmanager
def heavy_load(guest):
    pids = guest.check("""for i in 1 2 3; do
                              setsid sh -c 'while :; do :; done' >/dev/null 2>&1 & echo $!
                          done""").split()
    try:
        yield
    finally:
        guest.check(["kill", *pids])


def replay_in(way, guest, path):
    if way == "step":
        return replay(guest, path, "--engine", "step", timeout=3600)
    if way == "one CPU":
        return replay(guest, path, prefix=["taskset", "-c", "0"], timeout=600)
    if way == "skid":
        with guest.pmu(**arch.uneven_skid(500, 500)):
            return replay(guest, path, "--margin", 1600, timeout=600)
    with heavy_load(guest):
        return replay(guest, path, timeout=1200)


WAYS = ["step", "one CPU", "skid", "load"]


@pytest.mark.guests("6.12x1", "6.12x2", "debug")
@pytest.mark.parametrize("workload", [
    *WORKLOADS[:-1], pytest.param(WORKLOADS[-1], marks=pytest.mark.stress)])
def test_a_recording_replays(guest, scratch, scale, workload):
    index, path = WORKLOADS.index(workload), scratch / "s"
    for seed in range(1, scale(2, 3)):
        recorded = record(guest, path, [INSIDE, workload], "--seed", seed, "--quantum",
                          2000 if workload == "crowd" else 400, timeout=300)
        assert (recorded.status, recorded.report["risks"]) == (0, [])
        assert recorded.report["turns"] > 3 * recorded.report["threads"]
        for way in scale([WAYS[index % len(WAYS)]], WAYS):
            assert_same_run(replay_in(way, guest, path), recorded, path)


@one_guest
def test_an_overcount_is_corrected_or_stepped_around(guest, scratch):
    path = scratch / "s"
    recorded = record(guest, path, [INSIDE, "mutexes"], "--quantum", 400)
    for faults, is_stepped in (CORRECTABLE, False), (UNCORRECTABLE, True):
        with faulty(guest, **faults):
            replayed = replay(guest, path, prefix=CALIBRATE_ANEW)
        assert_same_run(replayed, recorded, path)
        assert ("every instruction is stepped" in replayed.stderr) == is_stepped


@one_guest
@pytest.mark.parametrize("records_badly", [False, True])
def test_an_inexact_counter_replays_or_says_that_it_cannot(guest, scratch, scale, records_badly):
    path, outcomes = scratch / "s", set()
    for seed in range(1, scale(2, 11)):
        with faulty(guest, **UNCORRECTABLE if records_badly else {"skid": 0}):
            recorded = record(guest, path, [INSIDE, "long_turns"], "--seed", seed, "--engine",
                              "pmu", prefix=CALIBRATE_ANEW)
        with faulty(guest, **UNCORRECTABLE):
            replayed = replay(guest, path, "--engine", "pmu", prefix=CALIBRATE_ANEW)
        outcomes.add(replayed.report["outcome"])
        assert replayed.report["exact"] is False
        if replayed.status:
            assert replayed.status == FAILED and "--engine step" in replayed.report["divergence"]
        else:
            assert replayed.stdout == recorded.stdout and "not exact" in replayed.stderr
    assert "exited" in outcomes


@one_guest
def test_an_inexact_counter_never_picks_a_lap(guest, scratch):
    path = scratch / "s"
    record(guest, path, [INSIDE, "spin_on_a_sleeper"])
    with faulty(guest, **UNCORRECTABLE):
        replayed = replay(guest, path, "--engine", "pmu", prefix=CALIBRATE_ANEW)
    assert "laps all look like" in replayed.report["divergence"]


@pytest.mark.guests(TWO_CPUS)
def test_a_recording_replays_on_a_machine_with_fewer_cpus(machine, configuration, scratch, scale):
    larger = machine.guest(configuration)
    recordings = {workload: record(larger, scratch / workload, [INSIDE, workload], "--quantum", 400)
                  for workload in ["cpus", *scale(["conditions"], WORKLOADS)]}
    smaller = machine.guest("6.12x1")
    assert (larger.cpus, smaller.cpus) == (2, 1)
    for workload, recorded in recordings.items():
        assert recorded.status == 0
        assert_same_run(replay(smaller, scratch / workload), recorded, scratch / workload)


@pytest.mark.guests(TWO_CPUS)
def test_a_recording_sees_the_cpus_that_its_replay_will(guest, scratch):
    output = guest.check(f"""taskset -c 1 ibudget record --schedule {scratch}/s {INSIDE} cpus
                             ibudget replay {scratch}/s""")
    assert output.split("\n")[:2] == ["1 1", "1 1"]


@pytest.mark.guests("6.12x2", "6.1x2", "nopmu")
def test_a_seed_gives_one_schedule_with_either_engine(guest, scratch):
    def run(name, *arguments):
        record(guest, scratch / name, [INSIDE, "timed_waits"], "--quantum", 400, *arguments)
        return turns(scratch / name)

    assert run("first") == run("stepped", "--engine", "step") != run("other", "--seed", 2)


@one_guest
def test_timed_waits_do_and_do_not_expire(guest, scratch):
    trail = record(guest, scratch / "s", [INSIDE, "timed_waits"], "--quantum", 400).stdout.strip()
    assert trail != trail.lower() and trail != trail.upper()
    assert any(turn.startswith("timeout T3") for turn in turns(scratch / "s"))


def real_program(name, directory, size):
    """The command, and a function that checks its result."""
    lines = [f"{number}\n" for number in random.Random(1).sample(range(10**9), size)]
    (directory / "in").write_text("".join(lines))
    if name == "xz":
        return (["xz", "-T2", "-0", "--block-size=16KiB", "-c", directory / "in"],
                lambda out: lzma.decompress(out.encode(errors="surrogateescape")).decode()
                == "".join(lines))
    if name == "sort":
        return (["sort", "--parallel=2", "-S", "64M", directory / "in"],
                lambda out: out == "".join(sorted(lines)))
    return (["/usr/bin/python3", "-I", "-S", "-B", "-c", THREADED_PYTHON],
            lambda out: sorted(out.split()[0]) == sorted("abc" * 20))


# sort starts a second thread only above 131,072 lines.
@one_guest
@pytest.mark.parametrize("name, size, quantum", [
    ("xz", 4000, 100_000), pytest.param("sort", 140_000, 1_000_000, marks=pytest.mark.stress),
    pytest.param("python3", 0, 100_000, marks=pytest.mark.stress)])
def test_a_real_program_replays(guest, scratch, scale, name, size, quantum):
    command, is_right = real_program(name, scratch, size)
    path = scratch / "s"
    recorded = record(guest, path, command, "--quantum", quantum, "--env", "LANG=C", timeout=600)
    assert recorded.status == 0 and is_right(recorded.stdout)
    assert recorded.report["threads"] >= 2 and recorded.report["turns"] > 20
    for way in scale(["one CPU"], WAYS):
        assert_same_run(replay_in(way, guest, path), recorded, path)


@one_guest
def test_clocks_are_virtual(guest, scratch):
    first, second = (record(guest, scratch / "s", [INSIDE, "clocks"]).stdout for _ in range(2))
    two_hours_into_2026 = "1767232800"
    assert first.split()[:5] == ["7200", "1", two_hours_into_2026, two_hours_into_2026, "0"]
    assert first == second


@one_guest
@pytest.mark.parametrize("workload, output", [
    ("interrupted_sleep", "1 20\n"), ("spin_on_a_sleeper", "z\n")])
def test_sleeps_end_in_virtual_time(guest, scratch, workload, output):
    assert record(guest, scratch / "s", [INSIDE, workload]).stdout == output
    assert replay(guest, write(scratch / "bare", [INSIDE, workload])).stdout == output


@one_guest
def test_a_sleep_is_made_with_no_call_that_a_filter_may_forbid(guest, scratch):
    recorded = record(guest, scratch / "s", [program("schedules/sandboxed")], timeout=20)
    assert recorded.status == 0 and "timeout T1" in turns(scratch / "s"), recorded


@one_guest
def test_getrandom_is_seeded(guest, scratch):
    path = scratch / "s"
    # SplitMix64's published first outputs for this seed, in hex.
    wanted = f"{6457827717110365317:x} {3203168211198807973:x}\n"
    assert record(guest, path, [INSIDE, "random"], "--seed", 1234567).stdout == wanted
    assert replay(guest, path).stdout == wanted


@one_guest
def test_a_recording_starts_clean_and_keeps_its_environment(guest, scratch):
    path = scratch / "s"
    recorded = record(guest, path, ["env"], "--env", "ASKED", prefix=["env", "SECRET=1", "ASKED=2"])
    assert "ASKED=2\n" in recorded.stdout and "SECRET" not in recorded.stdout + path.read_text()
    assert replay(guest, path, prefix=["env", "HOME=/else", "NEW=3"]).stdout == recorded.stdout


@one_guest
@pytest.mark.parametrize("workload", ["input", "real_timeout", "timer"])
def test_input_timeouts_and_timers_are_no_risk_and_no_deadlock(guest, scratch, workload):
    path = scratch / "s"
    late_input = ["sh", "-c", '(sleep 0.8; echo hi) | "$@"', "sh"] if workload == "input" else []
    recorded = record(guest, path, [OUTSIDE, workload], prefix=late_input)
    assert (recorded.status, recorded.report["risks"]) == (0, []), recorded
    # This time other input is there, and at once.
    replayed = replay(guest, path, "--strict", prefix=["sh", "-c", 'echo ho | "$@"', "sh"])
    assert_same_run(replayed, recorded, path)


@one_guest
def test_input_that_is_not_kept_is_a_risk(guest, scratch):
    path = scratch / "s"
    recorded = record(guest, path, [OUTSIDE, "input"], "--max-input", 0,
                      prefix=["sh", "-c", '(sleep 0.8; echo hi) | "$@"', "sh"])
    moment = recorded.report["uncertain_from"]
    assert recorded.status == 0 and 0 < moment < recorded.report["instructions"]
    assert f"{moment:,} of the run; replay is uncertain" in recorded.stderr
    assert "T2 reads outside input from descriptor 0" in recorded.report["risks"][0]
    # This time the input is there at once.
    replayed = replay(guest, path, "--strict", prefix=["sh", "-c", 'echo hi | "$@"', "sh"])
    assert (replayed.report["outcome"], replayed.status) == ("exited", FAILED)


@one_guest
def test_a_slow_reader_changes_nothing(guest, scratch):
    def through(reader, name):
        return record(guest, scratch / name, [OUTSIDE, "output"], "--quantum", 100,
                      prefix=["sh", "-c", f'"$@" | ({reader} wc -c)', "sh"])

    fast, slow = through("", "fast"), through("sleep 1;", "slow")
    assert fast.stdout == slow.stdout and slow.report["risks"] == []
    assert turns(scratch / "fast") == turns(scratch / "slow")


@one_guest
@pytest.mark.parametrize("signal, wait", [
    ("TERM", ":"), ("KILL", "until [ -e /tmp/cut/s ]; do sleep 0.1; done")])
def test_an_interrupted_recording_keeps_its_turns(guest, scratch, signal, wait):
    guest.run(f"""mkdir /tmp/cut; mkfifo /tmp/ready
                  ibudget record {" ".join(MARGIN)} --schedule /tmp/cut/s -- {OUTSIDE} endless \
                      >/tmp/ready & pid=$!
                  read ready </tmp/ready; {wait}; kill -{signal} $pid; wait $pid
                  pkill -KILL -x outside; cp /tmp/cut/s {scratch}; rm -r /tmp/cut /tmp/ready""")
    path = scratch / "s"
    assert len(turns(path)) > 5 and "expect" not in path.read_text()
    # The program has no end, so the replay gets one: a line that cannot be met.
    path.write_text(path.read_text() + "run T9 1\n")
    assert "no such thread" in replay(guest, path).report["divergence"]


@one_guest
def test_a_schedule_is_replaced_whole_or_not_at_all(guest):
    full = guest.run(f"""mkdir /tmp/small; mount -t tmpfs -o size=8k none /tmp/small
                         echo old >/tmp/small/s
                         ibudget record -q --quantum 100 {" ".join(MARGIN)} \
                             --schedule /tmp/small/s -- {INSIDE} mutexes >/dev/null
                         status=$?; ls -A /tmp/small; cat /tmp/small/s
                         umount /tmp/small; rmdir /tmp/small; exit $status""")
    assert_error(full, FAILED, "No space left")
    assert full.stdout == "s\nold\n"
    early = guest.run("ibudget record --schedule /nowhere/s -- echo ran")
    assert_error(early, FAILED, "/nowhere/s")
    assert early.stdout == ""
