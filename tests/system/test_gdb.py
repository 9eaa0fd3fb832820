# SPDX-License-Identifier: GPL-2.0
"""The gdb extension, in real gdb. Starting gdb is slow, so each test covers a whole sitting."""

import re
import shlex

import pytest

import arch
from cli import ONE_GUEST
from guest import GUEST_BUILD, program
from schedules import INSIDE, MARGIN, OUTSIDE, hand_written, line_of, record, replay, turns, write
from users import USER, open_to_all

LOST_UPDATE = program("races/lost_update")
STORE = line_of("lost_update.c", "tally = ")
GDB = ["gdb", "-q", "-batch", "-nx", "-iex", "set debug-file-directory /nonexistent"]
SOURCE = f"source {GUEST_BUILD}/share/ibudget/ibudget.py"
pytestmark = pytest.mark.guests(ONE_GUEST)


def options_for(commands):
    return [word for command in commands for word in ("-ex", command)]


def checked(result):
    assert "Python Exception" not in result.stderr and "Traceback" not in result.stderr, result
    return result


def gdb(guest, binary, *commands):
    return checked(guest.run([*GDB, *options_for(commands), binary], timeout=300))


def replay_in_gdb(guest, path, *commands, options=MARGIN, user=0):
    line = shlex.join([*GDB, *options_for(commands)])
    return checked(guest.run(["env", f"IBUDGET_GDB={line}", "ibudget", "replay", "--gdb", *options,
                              path], timeout=300, user=user))


def values(result):
    return re.findall(r"^\$\d+ = (.*)", result.stdout, re.MULTILINE)


def divergences(result):
    """The lines of schedules that could not be met, as FILE:LINE, whatever is said of them."""
    return re.findall(r"^(?:ibudget: )?(\S+:\d+): ", result.stderr, re.MULTILINE)


def test_the_script_is_where_the_tool_says(guest):
    assert "source " + guest.check(["ibudget", "gdb-script"]).strip() == SOURCE


@pytest.mark.random_addresses
def test_replay_to_the_failure(guest, scratch):
    # This shows that a divergence would be seen, here and in the tests that expect none.
    wrong = write(scratch / "s", [program("races/aba")], "run T9 1")
    result = replay_in_gdb(guest, hand_written("aba"), "continue", "bt", "run", "continue",
                           "continue", f"ibudget load {wrong}", "continue")
    assert result.stdout.count("received signal SIGABRT") == 2
    frames = re.findall(r"^#\d+ .* in (\w+) \(.* at .*/(aba.c:\d+)", result.stdout, re.MULTILINE)
    assert frames == [("take", line_of("aba.c", "assert(!")),
                      ("borrow_two", line_of("aba.c", "int one ="))]
    assert "terminated with signal SIGABRT" in result.stdout
    assert divergences(result) == [f"{wrong}:3"], result


@pytest.mark.parametrize("workload, engine", [
    ("mutexes", "pmu"), ("mutexes", "step"), ("spawns", "pmu"),
    *(pytest.param(name, "pmu", marks=pytest.mark.stress) for name in ("conditions", "barriers"))])
def test_breakpoints_next_and_calls_change_nothing(guest, scratch, scale, workload, engine):
    path = scratch / "s"
    recorded = record(guest, path, [INSIDE, workload], "--quantum", 400)
    on_the_way = ["continue", "next", "next", "print (int)getppid() > 1", "bt", "stepi", "finish"]
    rounds = scale(1, 3)
    result = replay_in_gdb(guest, path, "break mark", *on_the_way * rounds, "thread 1",
                           "print (int)getppid() > 1", "condition 1 thread == 99",
                           "continue", f"ibudget save {scratch}/again",
                           options=[*MARGIN, "--engine", engine])
    assert values(result).count("1") == rounds + 1 and not divergences(result), result
    assert recorded.stdout.splitlines()[-1] in result.stdout and "exited normally" in result.stdout
    assert [turn.split()[:3] for turn in turns(scratch / "again")] == [
        turn.split()[:3] for turn in turns(path)]


def test_traps_leave_a_blocked_sigtrap_blocked(guest):
    result = gdb(guest, program("schedules/blocked_trap"), SOURCE, "break pass_by", "run",
                 "stepi 30", "continue")
    assert "\nBreakpoint 1," in result.stdout
    assert "exited normally" in result.stdout, result


def test_a_stop_keeps_the_order_of_waiters(guest, scratch):
    path = write(scratch / "s", [INSIDE, "queue"], "run T1 until open_gate",
                 *(f"run T{number} until block" for number in (5, 3, 4, 2)), "run T1 until block")
    assert replay(guest, path).stdout == "dbca\n"
    result = replay_in_gdb(guest, path, "tbreak open_gate", "continue",
                           "tbreak pthread_mutex_unlock", "continue", "ibudget threads", "next",
                           "continue")
    assert result.stdout.count("for lock, held by T1") == 4 and "dbca\n" in result.stdout


def test_force_a_race_save_it_and_replay_it(guest, scratch):
    half, whole = scratch / "half way", scratch / "whole"
    result = gdb(guest, LOST_UPDATE, SOURCE, "set environment WANTED=1", "break main", "run",
                 "ibudget run T2 1", "ibudget run T1 many", "ibudget run T1 until nowhere",
                 "ibudget run T1 until block", f"ibudget run T2 until {STORE}", "print $icount",
                 "print twice(21)", "print $icount", "thread 3", "print $icount",
                 "ibudget run T3 until exit", "print tally", "ibudget threads",
                 f"ibudget save {half}", "set scheduler-locking on", "continue",
                 "set scheduler-locking off", "continue", f"ibudget save {whole}")
    count = turns(half)[1].split()[2]
    assert values(result) == [count, "42", count, "0", "1"]
    for error in "no such thread", "'many' is not a count", "'nowhere'", "scheduler-locking":
        assert error in result.stderr
    assert re.search(r"T1 .* blocked +waits at lost_update.c:\d+ for T2 to exit\n"
                     r".*T2 .* runnable\n.*T3 .* exited\n", result.stdout)
    assert "tally 1\n" in result.stdout and "WANTED=1" in whole.read_text()
    assert "IBUDGET" not in whole.read_text() and whole.read_text().endswith("expect exit 1\n")
    for path in half, whole:
        replayed = replay(guest, path)
        assert (replayed.status, replayed.stdout) == (1, "tally 1\n")


def test_goto_backwards_and_forwards(guest, scratch):
    path = scratch / "s"
    recorded = record(guest, path, [INSIDE, "mutexes"], "--quantum", 400)
    lines = [turn.split() for turn in turns(path)]
    index = next(index for index, words in enumerate(lines) if words[-1].startswith("mark+"))
    moment = sum(int(words[2]) for words in lines[:index + 1])
    count = sum(int(words[2]) for words in lines[:index + 1] if words[1] == lines[index][1])
    look = ["print $icount", "print $pc", "print trail_length"]
    result = gdb(guest, LOST_UPDATE, SOURCE, f"ibudget load {path}", f"ibudget goto {moment}",
                 *look, f"ibudget goto {moment + 3000}", "break main", f"ibudget goto {moment:,}",
                 *look, "continue")
    offset = int(lines[index][-1].split("+")[1], 16)
    assert values(result)[:3] == values(result)[3:] and values(result)[0] == str(count)
    assert values(result)[1].endswith(f"<mark+{offset}>")
    assert recorded.stdout in result.stdout and not divergences(result)


def test_a_recording_gets_its_input_and_variables(guest, scratch):
    path, saved = scratch / "s", scratch / "saved"
    script = 'read line; read other <&7; echo "got $line, $other and $SECRET"'
    launch = 'exec 3<&0; echo seventh | SECRET=hidden "$@" 7<&0 <&3 3<&-'
    recorded = record(guest, path, ["/bin/sh", "-c", script], "--env", "SECRET", stdin="typed\n",
                      prefix=["sh", "-c", launch, "sh"])
    assert recorded.stdout == "got typed, seventh and hidden\n"
    # The second run follows the file, the third a history in memory, and the last what was saved.
    result = replay_in_gdb(guest, path, "continue", "run", "starti", "ibudget run T1 2000",
                           "ibudget goto 1000", "continue", f"ibudget save {saved}",
                           f"ibudget load {saved}", "continue")
    assert result.stdout.count(recorded.stdout) == 4 and not divergences(result), result
    words = guest.check(f"grep ^environment {saved}").split()
    assert "SECRET" in words and "hidden" not in guest.check(f"cat {saved}")
    guest.check(f"rm {path}.inputs")
    assert replay(guest, saved).stdout == recorded.stdout


@pytest.mark.stress
def test_stepi_equals_gdbs_own_in_a_program_that_was_running(guest):
    result = gdb(guest, LOST_UPDATE, "tbreak count_one", "run", "set scheduler-locking on",
                 "stepi 150", "print $pc", "set scheduler-locking off", "tbreak count_one", "run",
                 SOURCE, "ibudget stepi 150", "print $pc", "print $icount",
                 "ibudget save /tmp/late", "continue")
    assert values(result)[0] == values(result)[1] and values(result)[2] == "150"
    assert "running before ibudget came" in result.stderr and "exited" in result.stdout


@pytest.mark.stress
def test_a_deadlock_and_a_divergence_stop_gdb(guest, scratch):
    wrong = write(scratch / "s", [LOST_UPDATE], "run T1 until block", "run T1 1")
    result = replay_in_gdb(guest, hand_written("deadlock"), "continue", f"ibudget load {wrong}",
                           "continue", "continue")
    assert f"for forks+{arch.MUTEX_SIZE}, held by T3" in result.stderr
    assert f"{wrong}:4: expected" in result.stderr
    assert "tally 2\n" in result.stdout


@pytest.mark.parametrize("end", [
    pytest.param("python import os; os.kill(os.getpid(), 9)", id="kill"),
    *(pytest.param(end, marks=pytest.mark.stress) for end in ("quit", "detach"))])
def test_the_end_of_gdb_leaves_nothing_held(guest, scratch, end):
    # The children are not gdb's to kill: they finish only if they are let go.
    path = write(scratch / "s", [INSIDE, "forks"])
    line = shlex.join([*GDB, *options_for(["ibudget run T1 until block", end])])
    output = guest.check(f"IBUDGET_GDB={shlex.quote(line)} ibudget replay --gdb {path} | cat")
    assert sorted(re.findall("[|^~]", output)) == sorted("|^~" * 8), output
    guest.check("""until [ $(cat /sys/module/ibudget/refcnt) = 0 ]; do sleep 0.1; done""",
                timeout=10)


@pytest.mark.stress
def test_ctrl_c_stops_an_endless_run(guest, scratch):
    path = write(scratch / "s", [OUTSIDE, "endless"])
    interrupt = ("python import subprocess; subprocess.Popen("
                 "f'sleep 2; kill -INT {gdb.selected_inferior().pid}', shell=True)")
    result = replay_in_gdb(guest, path, interrupt, "continue", "thread 2", "print $icount",
                           "ibudget stepi 1M", "print $icount")
    assert int(values(result)[1]) - int(values(result)[0]) == 10**6


def test_a_users_child_gets_the_recorded_answers_under_yama(guest):
    path, saved = "/tmp/answered.sched", "/tmp/answered-again.sched"
    with open_to_all(guest), guest.settings("/proc/sys/kernel/yama", ptrace_scope=1):
        recorded = record(guest, path, [program("schedules/answered"), "child"], user=USER)
        result = replay_in_gdb(guest, path, "continue", f"ibudget save {saved}", user=USER)
    first, second, mode = guest.check(
        f"grep -h ^key {path} {saved}; stat -c %a {saved}; rm {path} {saved}").splitlines()
    assert "left 4000" in recorded.stdout and recorded.stdout in result.stdout, result
    assert "exited normally" in result.stdout and not divergences(result)
    assert (first, mode) == (second, "600") and first[4:] not in result.stdout + result.stderr


def test_a_python_with_no_memfd_create_and_no_descriptor_left_to_children(guest):
    inheritable = ("python print('$1 =', [os.get_inheritable(fd) for fd in range(64) if "
                   "os.path.realpath(f'/proc/self/fd/{fd}') == '/dev/ibudget'])")
    result = gdb(guest, LOST_UPDATE, "python import os; del os.memfd_create", SOURCE,
                 "ibudget run T1 100", inheritable, "print $icount")
    assert values(result) == ["[False]", "100"], result


@pytest.mark.stress
def test_the_verdict_comes_although_a_child_is_left_behind(guest, scratch):
    script = "(read line </tmp/never) >/dev/null 2>&1 & exit 3"
    path = write(scratch / "s", ["/bin/sh", "-c", script], "expect exit 4")
    guest.check("mkfifo /tmp/never")
    result = replay_in_gdb(guest, path, "shell ibudget list --json", "continue",
                           "shell ibudget list --json")
    guest.check("echo >/tmp/never; rm /tmp/never")
    assert divergences(result) == [f"{path}:3"] and "exited with code 03" in result.stdout, result
    assert result.stdout.count('"tid"') == 1
