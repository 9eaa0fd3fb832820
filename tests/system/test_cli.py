# SPDX-License-Identifier: GPL-2.0
"""ibudget --after: reports, actions, threads, attaching, and what the program inherits."""

import json
import re
import shutil

import pytest

import oracle
from cli import (APP, APP_STATUS, NEVER, ONE_GUEST, after, line_of, report, sled, sled_offset,
                 with_running)
from guest import program

pytestmark = pytest.mark.guests(ONE_GUEST)
on_debug_too = pytest.mark.guests(ONE_GUEST, "debugx1")
STATIC = program("cli/static")


@on_debug_too
def test_stop_is_one_line_and_a_trap(guest):
    result = after(guest, "50k", "--", APP, "plain")
    assert (result.status, result.stdout) == (133, "")
    assert re.fullmatch(r"ibudget: T1 stopped after 50,000 instructions at \S+ \(.+\)\n",
                        result.stderr)


def test_stop_names_its_symbol_and_line(guest):
    line = line_of("the plain line")
    result = after(guest, 0, "--from", f"app.h:{line}", "--", APP, "plain")
    assert re.search(rf" at work(\+0x\w+)? \(app.h:{line}\)\n", result.stderr)


@pytest.mark.parametrize("engine", ["pmu", "step"])
def test_json_of_a_stop(guest, engine):
    result, stop = report(guest, 60, "--from", "sled", "--engine", engine, "--", STATIC, "plain")
    assert (result.status, result.stdout) == (133, "before\n")
    assert stop.items() >= {
        "outcome": "expired", "instructions": 60, "exact": True, "engine": engine, "thread": "T1",
        "pc": hex(sled(STATIC)[60]), "symbol": "sled", "offset": sled_offset(60), "module": STATIC,
    }.items()
    assert {"steps", "file", "line"} <= stop.keys()
    assert stop["regs"].get("rip", stop["regs"].get("pc")) == stop["pc"]
    assert all(re.fullmatch("0x[0-9a-f]+", value) for value in stop["regs"].values())


def test_unspent_budget_gives_the_total_and_the_programs_status(guest):
    result, end = report(guest, NEVER, "--", STATIC, "plain")
    assert (result.status, result.stdout) == (APP_STATUS, "before\nafter\n")
    assert end.items() >= {"outcome": "exited", "exact": True, "exit_code": APP_STATUS, "pc": None,
                           "regs": None}.items()
    total = end["instructions"]
    assert after(guest, total, "--", STATIC, "plain").stderr == (
        f"ibudget: T1 exited after {total:,} of {total:,} instructions\n")
    assert report(guest, total - 1, "--", STATIC, "plain")[1]["symbol"] in ("_exit", "_Exit")


def test_death_by_signal(guest):
    result = after(guest, NEVER, "sh", "-c", "kill -SEGV $$")
    assert result.status == 139
    assert "T1 was killed by SIGSEGV after" in result.stderr


def test_handler_gets_the_trap(guest):
    assert after(guest, 5, "--from", "sled", "--", APP, "handle").status == 43


def test_margin_sets_the_stepped_tail(guest):
    steps = [report(guest, "50k", "--margin", margin, "--", APP, "plain")[1]["steps"]
             for margin in (100, 3000)]
    assert steps[0] < 1000 < steps[1]


@pytest.mark.parametrize("strict, status", [([], 133), (["--strict"], 125)])
def test_overshoot_warns_and_traps(guest, strict, status):
    with guest.pmu(skid=5000):
        result, stop = report(guest, "1M", "--margin", 10, "-q", *strict, "--", APP, "spin")
    assert (result.status, stop["outcome"], stop["exact"]) == (status, "overshot", False)
    assert f"overshot its budget by {stop['instructions'] - 10**6:,}" in result.stderr


def test_exit_past_the_budget_is_an_overshoot(guest):
    total = report(guest, NEVER, "--", STATIC, "plain")[1]["instructions"]
    with guest.pmu(skid=10**6):
        result, end = report(guest, total - 20, "--margin", 10, "--strict", "--", STATIC, "plain")
    assert (result.status, end["outcome"], end["instructions"]) == (125, "overshot", total)


@pytest.mark.parametrize("strict, status", [([], 133), (["--strict"], 125)])
@pytest.mark.guests("6.12x2", "debug")
def test_a_counter_that_is_taken_away_is_reported(guest, strict, status):
    result = after(guest, NEVER, *strict, "--", APP, "crowd")
    assert (result.status, result.stdout) == (status, "")
    assert re.search("lower bound.*\n.*T1 stopped after at least", result.stderr)


def test_quiet_and_output_file(guest, scratch):
    assert after(guest, 10, "-q", "--strict", "--", APP, "plain").stderr == ""
    output = scratch / "stop.json"
    output.write_text("old " * 1000)
    assert after(guest, 10, "-o", output, "--", "/no/such").status == 127
    assert guest.check(["cat", output]) == "old " * 1000
    result = after(guest, 10, "--json", "-o", output, "--", APP, "plain")
    assert (result.status, result.stderr) == (133, "")
    assert json.loads(guest.check(["cat", output]))["instructions"] == 10


def test_report_to_stdout_follows_the_programs_output(guest, scratch):
    output = guest.check(f"ibudget --after {NEVER} -o /dev/stdout {APP} plain >{scratch}/out;"
                         f"cat {scratch}/out")
    assert output.startswith("before\nafter\nibudget: T1 exited")


def test_report_to_a_descriptor_is_appended(guest, scratch):
    output = guest.check(f"cd {scratch}; echo old >log;"
                         f"ibudget --after {NEVER} -o /dev/fd/3 true 3>>log; cat log")
    assert output.startswith("old\nibudget: T1 exited")


def test_report_replaces_what_the_program_wrote_there(guest, scratch):
    output = guest.check(f"cd {scratch}; ibudget --after {NEVER} --json -o r sh -c 'seq 999 >r';"
                         "cat r")
    assert json.loads(output)["outcome"] == "exited"


def test_odd_names_stay_text(guest, scratch):
    odd = scratch / "a\x1b[2J\udcff"
    shutil.copy(APP, odd)
    guest.check(["strip", "-g", odd])
    assert after(guest, 0, "--from", "sled", odd, "plain").stderr.endswith(
        " at sled (a\\x1b[2J\\xff)\n")
    assert report(guest, 0, "--from", "sled", odd, "plain")[1]["module"].endswith("a\x1b[2J\\xff")


@on_debug_too
def test_then_kill(guest):
    result = after(guest, 5, "--from", "sled", "--then", "kill", "--", APP, "handle")
    assert (result.status, result.stdout) == (124, "before\n")


def test_then_kill_lets_no_shell_go_on_to_its_next_command(guest):
    """Under SCHED_FIFO the shell would run as soon as its child had died."""
    result = after(guest, 5, "--thread", "T2", "--from", "sled", "--then", "kill", "--", "chrt",
                   "-f", 1, "sh", "-c", f"{APP} plain; echo next")
    assert (result.status, result.stdout) == (124, "before\n")


@on_debug_too
@pytest.mark.parametrize("job_control", ["set -m", ":"])
def test_then_stop_outlives_the_tool_and_goes_on_unharmed(guest, job_control):
    output = guest.check(["bash", "-c", f"""
        cd $(mktemp -d); mkfifo fifo; cat fifo >out & {job_control}
        ibudget --after 9 --from sled --then stop -- {STATIC} plain >fifo 2>err || exit
        pid=$(sed -n 's/.*pid \\([0-9]*\\) is stopped.*/\\1/p' err)
        sleep 0.3; grep State /proc/$pid/status; cat /proc/$pid/syscall
        kill -CONT $pid; wait; cat out"""])
    state, where, *rest = output.splitlines()
    assert "T (stopped)" in state
    assert where.split()[-1] == hex(sled(STATIC)[9])
    assert rest == ["before", "after"]


@pytest.mark.parametrize("thread, mode", [("T1", "plain"), ("T2", "family")])
def test_then_gdb_opens_at_the_stop(guest, thread, mode):
    gdb = "gdb -nx -batch -ex 'p/x $pc' -ex stepi -ex 'p/x $pc' -ex continue"
    result = guest.run(["env", f"IBUDGET_GDB={gdb}", "ibudget", "--after", 9, "--from", "sled",
                        "--thread", thread, "--then", "gdb", "--", STATIC, mode])
    assert re.findall(r"\$\d = (\w+)", result.stdout) == [hex(pc) for pc in sled(STATIC)[9:11]]
    assert "exited with code 07" in result.stdout
    assert result.status == APP_STATUS


def test_gdb_leaves_the_programs_input_alone(guest):
    result = after(guest, 0, "--then", "gdb", "cat", "-n", stdin="print 6 * 7\n")
    assert "     1\tprint 6 * 7\n" in result.stdout and "= 42" not in result.stdout


@on_debug_too
@pytest.mark.parametrize("number", [2, 3, 4, 5])
def test_threads_are_numbered_over_the_process_tree(guest, number):
    result, stop = report(guest, 9, "--thread", f"T{number}", "--from", "sled", "--then", "kill",
                          "--", APP, "family")
    assert result.status == 124
    assert (stop["thread"], stop["offset"]) == (f"T{number}", sled_offset(9))
    assert stop["tid"] == int(result.stdout.split()[number - 2])


def test_thread_whose_creator_is_gone_before_it_runs(guest):
    """On one CPU under SCHED_FIFO, the shell runs to its end before its child starts."""
    result = guest.run(f"chrt -f 1 taskset 1 ibudget --after 9 --thread T2 --from sled --then kill"
                       f" sh -c '{APP} plain &'")
    assert result.status == 124 and "T2 stopped after 9 instructions" in result.stderr, result


def test_thread_counts_from_its_birth(guest):
    result, end = report(guest, NEVER, "--thread", "T2", "--", STATIC, "family")
    assert (result.status, end["outcome"]) == (APP_STATUS, "exited")
    assert 100 < end["instructions"] < 10000
    assert after(guest, end["instructions"] - 1, "--thread", "T2", STATIC, "family").status == 133


@on_debug_too
@pytest.mark.parametrize("options, place", [("--after 1M", ""), ("--after 9 --from sled", "sled+")])
def test_attach_traps_a_running_thread(guest, options, place):
    result = guest.run(with_running("spin", f"ibudget {options} -p $pid && wait $pid"))
    assert result.status == 133
    assert re.search(rf"T1 stopped after .* at {re.escape(place)}", result.stderr)


@on_debug_too
@pytest.mark.parametrize("call, result", [("epoll_wait", 1), ("sigwaitinfo", 10)])
def test_attaching_does_not_make_a_wait_fail(guest, call, result):
    assert guest.check(f"""{program("cli/waiter")} {call} & pid=$!
        until grep -qE 'ep_poll|epoll_wait|sigtimedwait' /proc/$pid/wchan; do sleep 0.1; done
        ibudget --after {NEVER} -p $pid &
        until ibudget list --json | grep -q '"tid": '$pid || [ ! -e /proc/$pid/fd/0 ]; do :; done
        kill -USR1 $pid; wait""") == f"{result}\n"


def test_interrupting_an_attached_tool_leaves_the_program_running(guest):
    result = guest.run(with_running("spin", f"""
        ibudget --after {NEVER} -p $pid & tool=$!
        until ibudget list | grep -q " $pid T1 " && ls -l /proc/$tool/fd | grep -q signalfd; do
            sleep 0.05
        done
        kill $tool; wait $tool; echo $?
        kill -USR1 $pid; wait $pid"""))
    assert (result.stdout, result.status) == ("143\n", 138)
    assert "the budget is cancelled" in result.stderr


@pytest.mark.parametrize("mode, status, end", [("signals", 1, "exited"),
                                               ("spin", 143, "was killed by SIGTERM")])
def test_sigterm_goes_on_to_the_program(guest, mode, status, end):
    script = with_running(mode, "kill $pid; wait $pid", f"ibudget --after {NEVER} --")
    result = guest.run(script)
    assert result.status == status and f"T1 {end} after" in result.stderr


def test_ctrl_c_reaches_the_program_once(guest):
    result = guest.run([program("cli/terminal"), "ready", "ibudget", "--after", NEVER, APP,
                        "signals"])
    assert result.status == 1
    assert "T1 exited after" in result.stdout


@pytest.mark.parametrize("command, words", [
    (["--after", NEVER], "T1 exited after"), (["stat"], "user instructions in 2 threads")])
def test_a_program_that_ends_while_the_tool_reads_ctrl_c(guest, command, words):
    stalled = ["strace", "-o", "/dev/null", "-e", "inject=waitid:delay_enter=1s"]
    script = "trap 'sleep 0.2; exit 3' INT; echo ready; while :; do :; done"
    result = guest.run([program("cli/terminal"), "ready", *stalled, "ibudget", *command, "--",
                        "sh", "-c", script])
    assert result.status == 3 and words in result.stdout, result


def test_ctrl_c_ends_a_shell_loop(guest):
    loop = f"for n in 1 2; do ibudget --after {NEVER} {APP} spin; echo went on; break; done"
    result = guest.run([program("cli/terminal"), "ready", "bash", "-c", loop])
    assert result.status == 130
    assert "killed by SIGINT" in result.stdout and "went on" not in result.stdout


def test_long_work_shows_progress_on_a_terminal(guest):
    result = guest.run([program("cli/terminal"), "T1 has run", "ibudget", "--after", NEVER, APP,
                        "spin"])
    assert result.status == 130
    assert "T1 was killed by SIGINT" in result.stdout


@pytest.mark.parametrize("setting", [
    "{}", "env --ignore-signal=CHLD,INT,PIPE --block-signal=TERM,TRAP {} <&- 2>&- 5</dev/null"])
def test_program_inherits_what_a_plain_run_does(guest, setting):
    plain = guest.run(setting.format(f"{APP} inheritance"))
    assert plain.status == APP_STATUS
    assert guest.run(setting.format(f"ibudget --after {NEVER} -o /dev/null {APP} inheritance")
                     ) == plain


def test_program_keeps_stdin_and_its_own_options(guest):
    assert after(guest, NEVER, "cat", "-n", stdin="text\n").stdout == "     1\ttext\n"


@pytest.mark.random_addresses
@pytest.mark.parametrize("wrapper", [[], ["env"]])
def test_pinning(guest, wrapper):
    def two_runs(*options):
        return [after(guest, NEVER, *options, *wrapper, APP, "startup").stdout.split()
                for _ in range(2)]

    first, second = two_runs()
    assert first == second and first[2] == "0"
    first, second = two_runs("--no-pin")
    assert first[0] != second[0] and first[1] != second[1] and first[2] != "0"


def test_environment(guest):
    def environment(options):
        return guest.check("env -i PATH=$PATH HOME=/h SECRET=1 KEPT=2 "
                           f"ibudget --after {NEVER} {options} env | grep -v ^PATH=").split()

    assert environment("--env KEPT=3") == ["HOME=/h", "SECRET=1", "KEPT=3"]
    assert environment("--clean-env") == ["HOME=/h"]
    assert environment("--clean-env --env KEPT --env UNSET --env A=b=c --env HOME=") == [
        "HOME=", "KEPT=2", "A=b=c"]


def test_a_long_run_of_emulated_instructions_is_stepped(guest):
    _, found = report(guest, 2, "--engine", "step", "--", program("emulated_run"))
    assert (found["outcome"], int(found["pc"], 16)) == (
        "expired", max(oracle.listing("emulated_run").code))
