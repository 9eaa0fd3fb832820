# SPDX-License-Identifier: GPL-2.0
"""Schedules that people write: what each line does, and what is said when one cannot be met."""

import os
import shutil

import pytest

import arch
import oracle
from cli import ONE_GUEST, assert_error, sled
from guest import MAIN, NOBODY, program
from schedules import (DEADLOCK, FAILED, INSIDE, MARGIN, OUTSIDE, assert_same_run, hand_written,
                       line_of, record, replay, turns, write)

LOST_UPDATE = [program("races/lost_update")]
STORE = line_of("lost_update.c", "tally = ")
one_guest = pytest.mark.guests(ONE_GUEST)


@pytest.mark.guests("6.12x1", "6.12x2", "6.1x1", "debugx1")
@pytest.mark.parametrize("name, status", [
    ("lost_update", 1), ("deadlock", DEADLOCK), ("order_violation", 134), ("aba", 134)])
def test_a_hand_written_schedule_always_fails(guest, scale, name, status):
    count = scale(2, 100) if guest.name == MAIN else 1
    statuses = guest.check(f"""for i in $(seq {count}); do
                                   ibudget replay -q {hand_written(name)} >/dev/null; echo $?
                               done""", timeout=600)
    assert statuses.split() == [str(status)] * count


@one_guest
@pytest.mark.parametrize("name", ["lost_update", "deadlock", "order_violation", "aba", "correct"])
def test_with_no_turns_the_programs_pass(guest, scratch, name):
    path = write(scratch / "s", [program(f"races/{name}")], "expect exit 0")
    assert guest.run(["ibudget", "replay", "--check", *MARGIN, path]).status == 0


@one_guest
@pytest.mark.parametrize("quantum", [200, 100_000])
def test_a_correct_program_passes_under_every_seed(guest, scale, quantum):
    """Only the seed varies. The first comes again, to show that nothing else changes the turns."""
    count = scale(2, 100)
    *lines, again = guest.check(f"""for seed in $(seq {count}) 1; do
        ibudget record -q {" ".join(MARGIN)} --seed $seed --quantum {quantum} \
            --schedule /tmp/correct {program("races/correct")} || exit
        grep ^run /tmp/correct | cut -d' ' -f2,3 | cksum; done""", timeout=900).splitlines()
    assert len(set(lines)) == count and again == lines[0]


@one_guest
def test_a_deadlock_names_who_waits_for_what(guest):
    result = guest.run(["ibudget", "replay", hand_written("deadlock")])
    second = line_of("deadlock.c", "lock(second)")
    assert result.stderr.splitlines()[-3:] == [
        f"ibudget:   T1 waits at {line_of('deadlock.c', 'join(left')} for T2 to exit",
        f"ibudget:   T2 waits at {second} for forks+{arch.MUTEX_SIZE}, held by T3",
        f"ibudget:   T3 waits at {second} for forks, held by T2"]
    report = replay(guest, hand_written("deadlock")).report
    assert report["outcome"] == "deadlock"
    assert [(wait["thread"], wait["holder"]) for wait in report["waits"]] == [
        ("T1", None), ("T2", "T3"), ("T3", "T2")]
    assert guest.run("pgrep -x deadlock").stdout == ""


@one_guest
@pytest.mark.parametrize("workload, wait", [
    ("deadlock_beside_a_listener", "for lock, held by T1"),
    ("empty_pipe", "for input on descriptor 3")])
def test_other_deadlocks(guest, scratch, workload, wait):
    result = guest.run(["ibudget", "replay", write(scratch / "s", [OUTSIDE, workload])])
    assert result.status == DEADLOCK and wait in result.stderr


@one_guest
@pytest.mark.parametrize("engine", ["pmu", "step"])
def test_a_count_ends_where_objdump_says(guest, scratch, engine):
    first, second = sled(*LOST_UPDATE, "twice")[:2]
    lines = ["run T1 until block", "run T2 until twice", f"run T2 1 at twice+{second - first}"]
    result = replay(guest, write(scratch / "s", LOST_UPDATE, *lines), "--engine", engine)
    assert (result.report["landmarks"], result.stdout) == (1, "tally 1\n")


@one_guest
def test_a_turn_longer_than_the_margin_is_counted(guest, scratch):
    """The program is endless, so the last line is one that cannot be met."""
    lap = oracle.listing("spin").between("lap", "handler")
    path = write(scratch / "s", [program("spin")], f"run T1 until {lap[0]:#x}",
                 f"run T1 {1000 * len(lap) + 1} at {lap[1]:#x}", "run T2 1")
    assert replay(guest, path).report["divergence"].startswith(f"{path}:5: ")
    # Only a turn that the counter runs can be too late.
    with guest.pmu(skid=5000):
        assert replay(guest, path).report["divergence"].startswith(f"{path}:4: ")


@one_guest
def test_preemptions_on_the_counter_are_those_of_stepping(guest, scratch):
    """With a quantum below the margin, as most tests have, each preempted turn is stepped."""
    runs = {engine: record(guest, scratch / engine, [INSIDE, "long_turns"], "--seed", 1,
                           "--quantum", 30_000, "--engine", engine) for engine in ("pmu", "step")}
    assert turns(scratch / "pmu") == turns(scratch / "step")
    assert sum(" at stir+" in turn and int(turn.split()[2]) > 5000
               for turn in turns(scratch / "pmu")) > 5
    with guest.pmu(**arch.uneven_skid(200, 200)):
        assert_same_run(replay(guest, scratch / "step"), runs["pmu"], scratch / "step")


@one_guest
@pytest.mark.parametrize("hit", [1, 3, 8])
def test_a_hit_number_counts_arrivals(guest, scratch, hit):
    lines = ["run T1 until block", f"run T2 until pthread_mutex_lock hit {hit}",
             "run T3 until exit", "run T4 until exit", "run T5 until exit"]
    result = replay(guest, write(scratch / "s", [INSIDE, "mutexes"], *lines))
    assert result.stdout == "a" * (hit - 1) + "b" * 8 + "c" * 8 + "d" * 8 + "a" * (9 - hit) + "\n"


@one_guest
@pytest.mark.parametrize("lines, words", [
    (["run T4 5"], ["no such thread", "the last so far is T1"]),
    (["run T1 until block", "run T1 5"], ["it is blocked", "for T2 to exit"]),
    (["run T1 until block", "run T2 until exit", "run T2 1"], ["it has exited"]),
    (["run T1 until block", "run T2 1M"], ["to run 1,000,000 instructions", "it has exited"]),
    (["run T1 until exit"], ["to run to its exit", "it is blocked"]),
    (["run T1 until twice"], ["to reach twice", "it is blocked"]),
    (["run T1 until main", "run T1 1 at twice"], ["to be at twice", "it is at main+"]),
    (["run T1 until block", "timeout T1"], ["in a sleep or a timed wait"]),
    (["run T1 until nowhere"], ["no function 'nowhere'"]),
    (["run T1 until twice+4096"], ["past the end of twice"]),
    (["run T1 until lost_update.c:1"], ["has no code"]),
    (["expect signal SIGSEGV"], ["expected signal SIGSEGV", "ended with exit 0"]),
])
def test_a_line_that_cannot_be_met_is_named(guest, scratch, lines, words):
    path = write(scratch / "s", LOST_UPDATE, *lines)
    result = guest.run(["ibudget", "replay", "-q", path])
    assert_error(result, FAILED, f"ibudget: {path}:{len(lines) + 2}: ", *words)


@one_guest
def test_check_and_a_command_in_place_of_the_files(guest, scratch):
    path = write(scratch / "s", ["/nonexistent"], "run T1 until block", f"run T2 until {STORE}",
                 "run T3 until exit", "expect exit 1")
    assert guest.run(["ibudget", "replay", path]).status == 127
    for user in 0, NOBODY:
        result = guest.run(f"""chmod 666 /dev/ibudget
                               setpriv --reuid {user} ibudget replay {path} --check \
                                   -- {LOST_UPDATE[0]}
                               status=$?; chmod 660 /dev/ibudget; exit $status""")
        assert (result.status, result.stdout) == (0, "tally 1\n")
        assert f"running {LOST_UPDATE[0]}\n" in result.stderr
    assert guest.run(["ibudget", "replay", "--check", path, "--", "true"]).status == FAILED


@one_guest
def test_a_rebuilt_program_is_named(guest, scratch):
    path, binary = scratch / "s", scratch / "app"
    shutil.copy(LOST_UPDATE[0], binary)
    record(guest, path, [binary])
    binary.unlink()
    shutil.copy(program("races/aba"), binary)
    line = next(number for number, text in enumerate(path.read_text().splitlines(), 1)
                if text.startswith("build-id"))
    assert_error(guest.run(["ibudget", "replay", "-q", path]), FAILED, f"{path}:{line}: ",
                 "rebuilt")


@one_guest
def test_a_divergence_names_its_likely_cause(guest, scratch):
    path = scratch / "s"
    record(guest, path, LOST_UPDATE)
    guest.check(f"ibudget replay -q {path} >/dev/null")
    # With no inputs, the program sees the streams of the replay.
    record(guest, path, LOST_UPDATE, "--max-input", 0)
    result = guest.run(f"ibudget replay -q {path} >/dev/null")
    assert_error(result, FAILED, "expected T1 to exit after", "stdout was ", "is now null")
    record(guest, path, [INSIDE, "spawns"])
    result = guest.run(f"trap '' HUP INT; ibudget replay -q {path}")
    assert_error(result, FAILED, "ignored-signals was none and is now HUP+INT")


@one_guest
def test_an_edited_count_is_caught_at_its_line(guest, scratch):
    path = scratch / "s"
    record(guest, path, [INSIDE, "mutexes"], "--quantum", 300)
    lines = path.read_text().splitlines()
    index = [number for number, line in enumerate(lines) if " hash " in line][10]
    _, thread, count, rest = lines[index].split(" ", 3)
    lines[index] = f"run {thread} {int(count) - 1} {rest}"
    path.write_text("\n".join(lines))
    result = replay(guest, path)
    assert (result.status, result.report["outcome"]) == (FAILED, "diverged")
    assert result.report["divergence"].startswith(f"{path}:{index + 1}: expected {thread} to be at")


@one_guest
def test_any_bytes_in_arguments_come_back(guest, scratch):
    words = ["a b", "", "it's", '"\\"', "two\nlines\r", "#", "$(touch x) `y`", "\x1b[2J",
             os.fsdecode(bytes(range(1, 256)))]
    path = scratch / "s"
    recorded = record(guest, path, ["printf", "[%s]", *words], "--env", f"ODD={words[-1]}")
    result = guest.run(["ibudget", "replay", path])
    assert recorded.stdout == result.stdout == "".join(f"[{word}]" for word in words)
    assert result.status == 0 and result.stderr.isascii() and "\x1b" not in result.stderr
    assert len(turns(path)) == 1
