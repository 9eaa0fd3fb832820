# SPDX-License-Identifier: GPL-2.0
"""explore with --in, --exhaustive and signals. Each program's first comment is the oracle."""

import re
import subprocess

import pytest

import arch
from cli import ONE_GUEST, assert_error
from guest import ROOT, program
from searches import explore, sliced

LEDGER = program("bounded/ledger")
INTERRUPTED = program("bounded/interrupted")
TIMER = program("bounded/wait_for_timer")
CLOCKS = ["none", "branches", "instructions"]
# The options, the command, the signal, and the outcome.
SIGNAL_BUGS = {
    "timer": ([], [TIMER], "SIGALRM", "deadlock"),
    "update": (["--signal", "USR1"], [INTERRUPTED, "update"], "SIGUSR1 outside", "exited"),
    "errno": ([], [INTERRUPTED, "errno"], "SIGALRM", "exited"),
    "late": ([], [INTERRUPTED, "late"], "SIGALRM", "signalled"),
    "sleep": ([], [INTERRUPTED, "sleep"], "SIGALRM", "exited"),
    "lock": ([], [INTERRUPTED, "lock"], "SIGALRM", "deadlock"),
    "serve": (["--signal", "SIGTERM"], [INTERRUPTED, "serve"], "SIGTERM outside", "deadlock"),
    "sigwait": (["--signal", "15"], [INTERRUPTED, "sigwait"], "SIGTERM outside", "exited"),
}
pytestmark = pytest.mark.guests(ONE_GUEST)


def each_clock(names, quick):
    return sliced([f"{name}-{clock}" for name in names for clock in CLOCKS], quick)


def length_of(function):
    """Of one with no branch, according to objdump."""
    text = subprocess.check_output([arch.OBJDUMP, f"--disassemble={function}", LEDGER], text=True)
    return len(re.findall(r"^ +[0-9a-f]+:\t[0-9a-f ]+\t", text, re.M))


@pytest.mark.parametrize("case", each_clock(["deposit", "transfer", "note"], ["note-none"]))
def test_one_preemption_in_the_function_finds_its_bug(guest, scratch, case):
    function, clock = case.split("-")
    result, report = explore(guest, scratch / "s", "--clock", clock, "--in", function,
                             "--exhaustive", 1, LEDGER)
    assert (result.status, report["preemptions"], report["replays"]) == (1, 1, 3)
    assert report["complete"] is False
    [line] = [turn["line"] for turn in report["turns"] if turn["end"] == "preempted"]
    source = (ROOT / "tests/programs/bounded/ledger.c").read_text().splitlines()
    variable = {"deposit": "balance", "transfer": "moved", "note": "notes"}[function]
    assert source[line - 1].strip() == f"{variable} = {variable} + 1;"


@pytest.mark.guests(ONE_GUEST, "debugx1")
@pytest.mark.parametrize("case", each_clock(["audit", "review"], ["review-instructions"]))
def test_every_schedule_in_a_correct_function_passes(guest, scratch, case):
    function, clock = case.split("-")
    result, report = explore(guest, scratch / "s", "--clock", clock, "--in", function,
                             "--exhaustive", 1, LEDGER)
    assert (result.status, report["complete"], report["cut_short"]) == (0, True, None)
    assert report["assumptions"]
    # T2 can be preempted only for a T1 that has been, so the places are all T1's.
    if arch.OBJDUMP == "objdump":
        assert report["schedules"] == 1 + {"audit": 2 * length_of("audit"),
                                           "review": 2 + length_of("audit")}[function]


@pytest.mark.stress
def test_the_report_states_the_claim_and_its_assumptions(guest):
    command = ["ibudget", "explore", "--only-find", "--in", "audit", "--exhaustive", "1"]
    lines = guest.run([*command, LEDGER]).stderr.splitlines()
    assert re.match(r"ibudget: every schedule of up to 1 preemption in audit passes: ", lines[0])
    assert lines[1] == "  that assumes:" and "sequentially consistent" in lines[3]
    cut = guest.run([*command, "--runs", "3", LEDGER]).stderr
    assert "every schedule" not in cut and "raise --runs" in cut


@pytest.mark.stress
@pytest.mark.parametrize("clock", CLOCKS)
def test_every_schedule_at_the_sites(guest, scratch, clock):
    command = ["--clock", clock, "--exhaustive", 1, program("bugs/lost_wakeup")]
    _, report = explore(guest, scratch / "s", *command)
    assert (report["outcome"], report["preemptions"], report["replays"]) == ("deadlock", 1, 3)
    _, report = explore(guest, scratch / "s", *command, "fixed")
    assert (report["found"], report["complete"]) == (False, True)


@pytest.mark.stress
@pytest.mark.parametrize("clock", CLOCKS)
def test_a_search_at_random_keeps_to_the_functions(guest, scratch, clock):
    _, report = explore(guest, scratch / "s", "--clock", clock, "--in", "audit", "--runs", 60,
                        LEDGER)
    assert (report["found"], report["runs"]) == (False, 60)
    _, report = explore(guest, scratch / "s", "--clock", clock, "--in", "audit", "--in", "transfer",
                        LEDGER)
    assert [turn["place"].split("+")[0] for turn in report["turns"]
            if turn["end"] == "preempted"] == ["move"]


@pytest.mark.parametrize("options, message", [
    (["--in", "absent"], "no function 'absent'"),
    (["--in", "ledger.c:20"], "is a line"),
    (["--signal", "KILL"], "can have no handler"),
    (["--signal", "SIGNOTHING"], "is not a signal"),
    *(pytest.param(*row, marks=pytest.mark.stress) for row in [
        (["--in", "unused", "--exhaustive", "1"], "never came to unused"),
        (["--in", "unused"], "never came to unused"),
        (["--in", "deposit+4"], "in the middle of deposit"),
        (["--signal", "USR2"], "never has a handler for SIGUSR2"),
    ]),
])
def test_what_cannot_be_searched_is_an_error(guest, options, message):
    assert_error(guest.run(["ibudget", "explore", "--only-find", *options, LEDGER]), 125, message)


@pytest.mark.parametrize("case", each_clock(SIGNAL_BUGS, ["timer-none", "sleep-branches"]))
def test_a_signal_at_the_wrong_place_is_found_and_replays(guest, scratch, case):
    name, clock = case.split("-")
    options, command, signal, outcome = SIGNAL_BUGS[name]
    result, report = explore(guest, scratch / "s", "--clock", clock, "--runs", 40, *options,
                             *command)
    assert (result.status, report["outcome"], report["replays"]) == (1, outcome, 3)
    assert (report["plain"], report["preemptions"]) == (False, 0)
    assert re.findall(r"^signal T\d (.*)", (scratch / "s").read_text(), re.M) == [signal]
    assert [turn["signal"] for turn in report["turns"] if "signal" in turn] == signal.split()[:1]
    guest.check(["ibudget", "replay", "--check", scratch / "s"])


@pytest.mark.parametrize("name", sliced(SIGNAL_BUGS, ["timer"]))
def test_a_program_that_is_right_about_signals_raises_no_alarm(guest, scratch, scale, name):
    options, command, _, _ = SIGNAL_BUGS[name]
    runs = scale(5, 200)
    result, report = explore(guest, scratch / "s", "--runs", runs, *options, *command, "fixed")
    assert (result.status, report["runs"], report["stalls"]) == (0, runs, [])


@pytest.mark.stress
def test_a_timer_is_no_earlier_than_the_delay_allows(guest, scratch):
    result, report = explore(guest, scratch / "s", "--runs", 12, INTERRUPTED, "far")
    [stall] = report["stalls"]
    assert (result.status, stall["outcome"], stall["option"]) == (0, "deadlock", "--max-delay 2s")
    result, report = explore(guest, scratch / "s", "--max-delay", "2s", INTERRUPTED, "far")
    assert (result.status, report["outcome"]) == (1, "deadlock")


@pytest.mark.stress
def test_to_die_of_the_signal_that_was_sent_is_no_failure(guest, scratch):
    result, report = explore(guest, scratch / "s", "--runs", 10, "--signal", "TERM", INTERRUPTED,
                             "tidy")
    assert (result.status, report["runs"]) == (0, 10)


@pytest.mark.stress
@pytest.mark.parametrize("clock", CLOCKS)
def test_a_signal_at_every_instruction_of_a_function(guest, scratch, clock):
    command = ["--clock", clock, "--in", "add_one", "--exhaustive", 1, "--signal", "USR1", "-j", 2,
               INTERRUPTED, "update"]
    _, report = explore(guest, scratch / "s", *command)
    assert (report["exit_code"], report["replays"]) == (1, 3)
    _, report = explore(guest, scratch / "s", "--clock", clock, "--in", "main", "--exhaustive", 1,
                        TIMER, "fixed")
    assert (report["found"], report["complete"]) == (False, True)
    assert report["schedules"] > 10
