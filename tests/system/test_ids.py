# SPDX-License-Identifier: GPL-2.0
"""Process and thread ids under a schedule, and what the namespaces behind them must not change."""

import re
import shlex

import pytest

from cli import ONE_GUEST
from guest import program
from schedules import FAILED, MARGIN, record, replay, write
from searches import explore
from test_gdb import GDB, divergences, gdb, options_for, replay_in_gdb, SOURCE
from users import USER, open_to_all

IDS = program("schedules/ids")
DIALOGUE = program("schedules/dialogue")
RECORD = f"ibudget record {' '.join(MARGIN)}"
LIMITS = "/proc/sys/user"
YAMA = "/proc/sys/kernel/yama/ptrace_scope"
AS_USER = f"setpriv --reuid {USER} --regid {USER} --clear-groups"
MASK_PROC = 'mount --bind /dev/null /proc/cmdline; exec "$@"'
pytestmark = pytest.mark.guests(ONE_GUEST)
slow = pytest.mark.stress


def shown(pid):
    return (f"pid {pid} self {pid} parent 100 group 0 session 0\n"
            f"thread {pid + 1}\n/proc/self/task {pid} {pid + 1}\n"
            f"child {pid + 2} sender {pid + 2} reaped {pid + 2}\n")


def pid_of(path):
    found = re.search(r"^pid (\d+)$", path.read_text(), re.MULTILINE)
    return found and int(found[1])


def by_hand(path, command, *lines):
    write(path, command, *lines)
    path.write_text(path.read_text().replace("ibudget-schedule 1", "ibudget-schedule 2"))
    return path


def helpers(guest):
    return guest.run(["pgrep", "-l", "^ibudget"]).stdout.split()[1::2]


def assert_helpers_go(guest):
    guest.check("while pgrep ^ibudget; do sleep 0.1; done", timeout=10)


def has_real_ids(result):
    return not re.search(r"parent 100 group 0 ", result.stdout) and "reaped" in result.stdout


def dialogue(guest, command, *lines):
    return guest.run([DIALOGUE, *lines, "--", *command], timeout=120)


@pytest.fixture(autouse=True)
def open_device(guest):
    with open_to_all(guest):
        yield


def test_root_and_a_user_see_the_ids_of_the_file(guest, scratch):
    path = scratch / "s"
    recorded = record(guest, path, [IDS, "show"], "--seed", 5)
    assert recorded.stdout == shown(pid_of(path)), recorded
    guest.check(f"chmod a+r {scratch}/*")
    replayed = replay(guest, path, "--strict", user=USER)
    assert (replayed.status, replayed.stdout) == (0, recorded.stdout), replayed
    assert replayed.report["other_registers"] == 0
    assert helpers(guest) == []


@slow
def test_the_seed_picks_the_ids_and_with_none_each_recording_has_its_own(guest, scratch):
    def pid(*arguments):
        record(guest, scratch / "s", ["true"], *arguments)
        return pid_of(scratch / "s")

    first, again, other = pid("--seed", 1), pid("--seed", 1), pid("--seed", 2)
    unseeded = pid(), pid()
    assert first == again and abs(first - other) > 100 and abs(unseeded[0] - unseeded[1]) > 10
    assert all(10000 <= each < 20000 for each in (first, other, *unseeded))


@slow
def test_ids_are_real_with_no_pid_line_in_format_1_and_with_no_pin(guest, scratch):
    path, command = scratch / "s", [IDS, "show"]
    assert replay(guest, by_hand(path, command, "pid 4321")).stdout == shown(4321)
    assert has_real_ids(replay(guest, path, "--no-pin"))
    assert has_real_ids(replay(guest, by_hand(path, command)))
    assert has_real_ids(replay(guest, write(path, command)))
    assert has_real_ids(record(guest, path, command, "--no-pin")) and not pid_of(path)


def test_an_orphan_is_reaped_before_the_next_turn(guest, scratch):
    assert record(guest, scratch / "s", [IDS, "orphans"]).stdout == "gone\n" * 10


def test_each_run_of_a_search_has_ids_of_its_own_and_a_failure_keeps_them(guest, scratch):
    result, report = explore(guest, scratch / "s", *MARGIN, "-j", 2, "--reduce-time", 0, "--",
                             IDS, "race", "log")
    runs = [line.split() for line in (scratch / "log").read_text().splitlines()]
    passed = [int(pid) for pid, tally in runs if tally == "2"]
    failed = [int(pid) for pid, tally in runs if tally == "1"]
    assert result.status == 1 and failed.count(pid_of(scratch / "s")) > 3, (report, runs)
    assert len(set(passed)) == len(passed) > 1 and pid_of(scratch / "s") not in passed
    assert_helpers_go(guest)


@slow
def test_a_search_has_the_same_ids_with_any_number_of_jobs(guest, scratch):
    def pids(jobs):
        explore(guest, scratch / "s", *MARGIN, "-j", jobs, "--runs", 5, "--", "sh", "-c",
                f"echo $$ >>log{jobs}; true & wait")
        return sorted((scratch / f"log{jobs}").read_text().split())

    alone = pids(1)
    assert alone == pids(3) and len(set(alone)) == 5


def test_without_namespaces_a_replay_warns_and_reaches_no_stranger(guest, scratch):
    stranger = int(guest.check("setsid sleep 60 </dev/null >/dev/null 2>&1 & echo $!"))
    path = by_hand(scratch / "s", [IDS, "reach", stranger], "pid 4321")
    try:
        with guest.settings(LIMITS, max_pid_namespaces=0):
            replayed = replay(guest, path)
            recorded = record(guest, path, [IDS, "show"])
    finally:
        guest.check(["kill", stranger])
    assert (replayed.status, replayed.stdout) == (0, "stranger: 0\nchild: all\n"), replayed
    assert ["no pid namespace can be made" in risk for risk in replayed.report["risks"]] == [True]
    assert has_real_ids(recorded) and recorded.report["risks"] == [] and not pid_of(path)


@slow
@pytest.mark.parametrize("wrapper, cause", [
    ("setpriv --bounding-set -sys_admin", "no pid namespace can be made"),
    (f"unshare --mount sh -c {shlex.quote(MASK_PROC)} sh {AS_USER}", "/proc cannot be mounted"),
    (f"{AS_USER} strace -f -o /dev/null", "cannot be traced")], ids=["docker", "masked", "traced"])
def test_each_obstacle_is_named_and_leaves_nothing_behind(guest, scratch, wrapper, cause):
    path, prefix = by_hand(scratch / "s", [IDS, "show"], "pid 4321"), shlex.split(wrapper)
    result = replay(guest, path, "--strict", prefix=prefix)
    assert result.status == FAILED and has_real_ids(result)
    assert any(cause in risk for risk in result.report["risks"]), result
    found, _ = explore(guest, scratch / "found", *MARGIN, "--", "false", prefix=prefix)
    assert found.status == 1 and "warning" not in found.stderr and not pid_of(scratch / "found")
    assert helpers(guest) == []


def test_init_lives_as_long_as_a_daemon_and_holds_nothing(guest, scratch):
    # The pipe to cat ends only if neither of the tool's processes has kept it.
    guest.check(f"""mkfifo /tmp/ids-end; cd {scratch}
        {RECORD} --schedule s -- sh -c 'setsid cat /tmp/ids-end >/dev/null 2>&1 &' 2>&1 | cat""")
    try:
        assert helpers(guest) == ["ibudget-init"]
        assert guest.check("cd /proc/$(pgrep ibudget-init); ls fd; readlink cwd") == "/\n"
    finally:
        guest.check("echo >/tmp/ids-end; rm /tmp/ids-end")
    assert_helpers_go(guest)


@slow
@pytest.mark.parametrize("user", [0, USER])
@pytest.mark.parametrize("command, status", [
    ("/nonexistent", 127), ("sh -c 'exit 200'", 200), ("sh -c 'kill -SEGV $$'", 139),
    ("sh -c 'kill -KILL $PPID; exit 3'", 3), ("timeout 0.1 sleep 10", 124),
    ("""sh -c 'trap "exit 4" TERM; kill 0; exit 5'""", 4)])
def test_the_status_is_the_programs(guest, scratch, command, status, user):
    result = guest.run(f"exec setsid -w {RECORD} --seed 1 --schedule {scratch}/s -- {command}",
                       user=user)
    assert result.status == status and "interrupted" not in result.stderr, result
    assert_helpers_go(guest)


@slow
def test_a_program_outlives_a_tool_that_is_killed_and_then_nothing_is_left(guest, scratch):
    assert guest.check(f"""cd /tmp; mkfifo ids-in ids-out
        {RECORD} --schedule {scratch}/s -- sh -c 'echo ready; read x; echo $x' <ids-in >ids-out &
        exec 3>ids-in 4<ids-out; rm ids-in ids-out
        read ready <&4; kill -KILL $!; wait; echo unharmed >&3; cat <&4""") == "unharmed\n"
    assert_helpers_go(guest)


@slow
def test_shared_mounts_pass_both_ways_but_for_the_new_proc(guest, scratch):
    script = f"""set -e; mount --make-rshared /; cd $(mktemp -d); mkdir in out; mkfifo go
        (exec >go; mount -t tmpfs tmpfs out; touch out/from-outside) &
        {RECORD} --schedule s -- sh -c \
            'cat go; ls out; mount -t tmpfs tmpfs in; touch in/from-inside'
        ls in; grep -c ' /proc ' /proc/self/mounts"""
    assert guest.check(["unshare", "--mount", "sh", "-c", script]).split() == [
        "from-outside", "from-inside", "1"]


@slow
def test_ctrl_z_and_ctrl_c_reach_the_program(guest, scratch):
    script = 'echo re""ady; read x; echo got-$x; read y'
    result = dialogue(guest, ["env", "PS1=> ", "bash", "--norc", "-i"],
                      "> ", f"{RECORD} --schedule {scratch}/s -- sh -c '{script}'\n",
                      "ready", "\x1a", "Stopped", "fg\n", "read y", "on\n", "got-on", "\x03",
                      "> ", "exit\n")
    assert result.status == 130 and pid_of(scratch / "s"), result


@slow
@pytest.mark.parametrize("shell", ["bash --norc", "sh"])
def test_a_shell_controls_its_jobs_and_leaves_the_terminal_to_the_caller(guest, scratch, shell):
    script = f"""{RECORD} --env 'PS1=> ' --schedule {scratch}/s -- {shell} -i
                 echo status-$?; read x; echo got-$x"""
    result = dialogue(guest, ["sh", "-c", script],
                      "> ", "sh -c 'echo re\"\"ady; exec cat'\n", "ready", "\x03",
                      "> ", "exit 3\n", "status-", "back\n")
    assert "status-3" in result.stdout and "got-back" in result.stdout, result
    assert "process group" not in result.stdout and "job control" not in result.stdout


@slow
@pytest.mark.parametrize("user", [0, USER])
def test_each_run_under_gdb_has_the_recorded_ids(guest, scratch, user):
    path = scratch / "s"
    recorded = record(guest, path, [IDS, "show"], "--seed", 5)
    guest.check(f"chmod a+r {scratch}/*")
    result = replay_in_gdb(guest, path, "tbreak show_thread", "continue", "shell /bin/true",
                           "continue", "tbreak wait", "run", "ibudget goto 1000", "continue",
                           "run", "quit 7", user=user)
    assert result.stdout.count(recorded.stdout) == 3, result.stdout
    assert (result.status, divergences(result)) == (7, []) and "ibudget: warn" not in result.stderr
    assert_helpers_go(guest)


@slow
def test_a_new_run_under_gdb_takes_the_ids_of_what_the_last_has_left(guest, scratch):
    script = "sleep 1000 & echo child $!; kill -USR1 $$"
    path = by_hand(scratch / "s", ["sh", "-c", script], "pid 4321")
    result = replay_in_gdb(guest, path, "continue", "run", "continue", "run", "kill",
                           "shell pkill sleep")
    assert re.findall(r"^child (\d+)", result.stdout, re.MULTILINE) == ["4322"] * 3, result
    assert_helpers_go(guest)


@slow
def test_gdb_warns_where_it_cannot_give_the_ids(guest, scratch):
    path = by_hand(scratch / "s", [IDS, "show"], "pid 4321")
    plain = gdb(guest, IDS, SOURCE, f"ibudget load {path}", "continue")
    with guest.settings(LIMITS, max_pid_namespaces=0):
        denied = replay_in_gdb(guest, path, "continue")
    assert has_real_ids(plain) and "replay --gdb" in plain.stderr, plain
    assert has_real_ids(denied) and "no pid namespace can be made" in denied.stderr, denied


@slow
def test_gdb_is_a_job_of_the_users_shell(guest, scratch):
    path = by_hand(scratch / "s", ["sh", "-c", "echo ready-$$; read x"], "pid 4321")
    line = shlex.join([word for word in GDB if word != "-batch"] + options_for(["set confirm off"]))
    result = dialogue(guest, ["env", "PS1=> ", "TERM=dumb", f"IBUDGET_GDB={line}", "bash", "--norc",
                              "-i"],
                      "> ", f"ibudget replay --gdb {' '.join(MARGIN)} {path}\n",
                      "(gdb)", "continue\n", "ready-4321", "\x03", "SIGINT", "", "(gdb)", "\x1a",
                      "Stopped", "fg\n", str(path), "print 6 * 7\n", "= 42", "quit 7\n",
                      "> ", "exit\n")
    assert result.status == 7, result
    assert_helpers_go(guest)


@slow
@pytest.mark.parametrize("scope", [1, 2, 3])
def test_a_user_has_the_ids_and_no_capability_under_yama(guest, scratch, scope):
    script = f"{IDS} show; grep ^Cap[PE] /proc/self/status; id -u; id -g"
    path = by_hand(scratch / "s", ["sh", "-c", script], "pid 4320")
    before = guest.check(f"cat {YAMA}; echo {scope} > {YAMA}").strip()
    try:
        result = replay(guest, path, user=USER)
        _, report = explore(guest, scratch / "found", *MARGIN, "--only-find", "--runs", 1, "--",
                            "sh", "-c", "test $PPID = 100", user=USER)
    finally:
        # Nothing but a new boot lowers scope 3 again.
        if scope == 3:
            assert guest.shut_down() is None
        else:
            guest.check(f"echo {before} > {YAMA}")
    assert result.stdout == (shown(4321).replace("parent 100", "parent 4320")
                             + f"CapPrm:\t{0:016}\nCapEff:\t{0:016}\n{USER}\n{USER}\n"), result
    assert (report["found"], report["runs"]) == (False, 1), report
