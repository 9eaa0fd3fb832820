# SPDX-License-Identifier: GPL-2.0
"""Every N through each program of awkward instructions, against the oracle.

A launch ends with a cancel, after which the program must end as it does in a plain run.
"""

import os

import pytest

import arch
import oracle
from guest import ARCH, program
from sweep import (PMU, STEP, assert_counted, fresh, judge, judge_every_turn, margin, stepped,
                   strided, sweep)

CASES = oracle.programs_in("cases")
# Small margins move the hand-over from counting to stepping through the whole program.
MARGINS = {"margin0": 0, "margin1": 1}
either_engine = pytest.mark.parametrize("engine", ["step", "margin1"])


def check(guest, name, plans, options, unknown=(), skid=0):
    trace = oracle.trace(name).without(unknown)
    launches = sweep(guest, name, plans, options)
    # An overflow can be later than a small margin allows. The count must be true even so.
    judge(launches, trace, status=trace.status, late=arch.BLOCK + skid)
    return launches


def check_every_n(guest, name, engine, options=(), unknown=(), by_counter=True):
    trace = oracle.trace(name).without(unknown)
    if engine != "step":
        return judge_every_turn(guest, name, trace, MARGINS[engine], options, late=arch.BLOCK,
                                by_counter=by_counter)
    # In a turn of several steps the thread goes from trap to trap, with no plan between them.
    launches = [stepped(guest, name, *options),
                *sweep(guest, name, strided(trace, 3), [*options, *STEP])]
    judge(launches, trace, status=trace.status)
    return launches


@pytest.mark.guests("6.12x1")
@pytest.mark.parametrize("case", CASES)
def test_a_plain_run_ends_as_the_oracle_says(guest, case):
    assert guest.run([program(case)]).status == oracle.trace(case).shell_status


@pytest.mark.everywhere
@either_engine
@pytest.mark.parametrize("case", CASES)
def test_every_n_by_rearming(guest, case, engine):
    check_every_n(guest, case, engine)


if ARCH == "x86_64":
    @pytest.mark.guests("intel-fred")
    @pytest.mark.parametrize("case", CASES)
    def test_every_n_where_a_call_traps_at_once(guest, case):
        check_every_n(guest, case, "step")


@pytest.mark.parametrize("case", CASES)
def test_every_n_with_no_margin(guest, case):
    check_every_n(guest, case, "margin0")


@pytest.mark.guests("6.12x1")
@pytest.mark.parametrize("case", CASES)
def test_every_n_from_a_fresh_launch(guest, case):
    """The first counts are within the margin, and the last plan is long enough for any program."""
    trace = oracle.trace(case)
    launches = check(guest, case, [*fresh(trace), [trace.total + 10]], margin(7))
    assert_counted(launches, stepped(guest, case), 7)


@pytest.mark.stress
@pytest.mark.everywhere
@pytest.mark.parametrize("case", CASES)
def test_every_n_in_every_way(guest, case):
    trace = oracle.trace(case)
    plans = fresh(trace) + strided(trace, 2) + strided(trace, 11)
    check(guest, case, plans, STEP)
    for size in range(8):
        assert_counted(check(guest, case, plans, margin(size)), stepped(guest, case), size)
        judge_every_turn(guest, case, trace, size, late=arch.BLOCK)


@pytest.mark.guests("6.12x1")
@pytest.mark.parametrize("case", arch.COUNTING_NOTHING)
def test_a_late_overflow_on_the_last_instruction_is_not_called_exact(guest, case):
    """What comes next may have run too, without counting."""
    plans, skid = fresh(oracle.trace(case)), arch.SMALL_SKID
    with guest.pmu(skid=skid):
        stops = [stop for size in range(3)
                 for launch in check(guest, case, plans, margin(size), skid=skid)
                 for stop in launch.stops]
    assert any((stop.outcome, stop.instructions) == ("overshot", stop.asked) for stop in stops)


@pytest.mark.guests("precise")
@pytest.mark.parametrize("case", CASES)
def test_an_overflow_at_every_instruction(guest, case):
    """In this guest each overflow is exactly one instruction late, so no stop may be."""
    with guest.pmu(skid=arch.SMALL_SKID):
        judge_every_turn(guest, case, oracle.trace(case), 2)


@pytest.mark.guests("precise")
@pytest.mark.parametrize("case", CASES)
def test_a_skid_beyond_the_margin_gives_the_true_count(guest, case):
    with guest.pmu(skid=4):
        judge_every_turn(guest, case, oracle.trace(case), 1, turn=7, late=arch.BLOCK + 4)


@pytest.mark.guests("6.12x1")
@pytest.mark.parametrize("case", ["cases/signal", "cases/interrupted"])
def test_a_late_stop_too_comes_before_a_signal_is_delivered(guest, case):
    """The overflow is still on its way when a system call lets a pending signal through."""
    test_a_skid_beyond_the_margin_gives_the_true_count(guest, case)


@either_engine
@pytest.mark.parametrize("case", ["cases/rep", "cases/rep_fault"])
def test_rep_with_every_debug_register_taken(guest, case, engine):
    check_every_n(guest, case, engine, ["-b"])


@either_engine
@pytest.mark.parametrize("case", ["cases/syscall", "cases/signal", "cases/restart_silent",
                                  "cases/restart_handled", "cases/seccomp"])
def test_under_a_system_call_tracer(guest, case, engine):
    tracer = ["-t", "syscalls"]
    [undisturbed] = hits(sweep(guest, case, [[0]], [*tracer, *STEP]))
    launches = check_every_n(guest, case, engine, tracer, arch.SPOILED_BY_TRACING_CALLS)
    assert undisturbed and hits(launches) == {undisturbed}


def hits(launches):
    """The set of the numbers of traps that the tracer got in each launch."""
    return {launch.tracer_hits for launch in launches}


def debugger(tracer, label):
    return ["-t", tracer, "-a", oracle.listing("debuggee").labels[label]]


def debug(guest, tracer, label, engine, by_counter=True):
    return hits(check_every_n(guest, "debuggee", engine, debugger(tracer, label),
                              arch.SPOILED_BY_STEPPING, by_counter))


@either_engine
@pytest.mark.parametrize("label", ["break_here", "break_at_call"])
@pytest.mark.parametrize("tracer", ["breakpoint", "hardware"])
def test_a_debuggers_breakpoints_count_nothing(guest, tracer, label, engine):
    trace = oracle.trace("debuggee")
    visits = [state[arch.PC] for state in trace.states].count(
        oracle.listing("debuggee").labels[label])
    assert debug(guest, tracer, label, engine) == {visits}


@either_engine
def test_a_debugger_gets_each_of_its_own_steps(guest, engine):
    # The return from execve is reported as a step, and the exit call is not. arm64 also reports
    # each call twice, as a run with no budget after the first stop shows.
    [undisturbed] = hits(sweep(guest, "debuggee", [[0]], [*debugger("steps", "_start"), *STEP]))
    assert undisturbed >= oracle.trace("debuggee").total
    # For that second trap's sake, the module does not use the counter there.
    assert debug(guest, "steps", "_start", engine, by_counter=ARCH != "arm64") == {undisturbed}


def watch(guest, options, plans):
    launches = check(guest, "debuggee", plans, [*debugger("watchpoint", "watched"), *options],
                     unknown=arch.SPOILED_BY_STEPPING)
    assert hits(launches) == {1}
    return launches


def test_a_watchpoint_hit_before_the_tail(guest):
    launches = watch(guest, margin(3), fresh(oracle.trace("debuggee"))[8:])
    assert_counted(launches, stepped(guest, "debuggee"), 3)


def test_a_watchpoint_hit_during_a_step(guest):
    watch(guest, STEP, fresh(oracle.trace("debuggee")))


@pytest.mark.parametrize("options", [PMU, STEP], ids=["pmu", "step"])
@pytest.mark.parametrize("name, count", [("compat", 0), ("compat", 2), ("far_jump", 50),
                                         ("far_jump", 10**9)])
def test_32_bit_code_is_refused_and_runs_on(guest, name, count, options):
    [launch] = sweep(guest, name, [[count]], options)
    assert [stop.outcome for stop in launch.stops] == ["unsupported"]
    assert os.waitstatus_to_exitcode(launch.status) == 7


@pytest.mark.guests("6.12x2", "debug")
def test_32_bit_code_is_found_at_a_context_switch(guest):
    [launch] = sweep(guest, "far_spin", [[0, 10**15]], ["-k", "-n", "migration"])
    assert [stop.outcome for stop in launch.stops] == ["expired", "unsupported"]


@pytest.mark.no_pmu
@pytest.mark.parametrize("case", CASES)
def test_stepping_needs_no_counter(guest, case):
    check(guest, case, strided(oracle.trace(case), 2), STEP)
