# SPDX-License-Identifier: GPL-2.0
"""Every N through each program of awkward instructions, against the oracle.

A launch ends with a cancel, after which the program must end as it does in a plain run.
"""

import os

import pytest

import arch
import oracle
from guest import program
from sweep import PMU, STEP, fresh, judge, margin, strided, sweep

CASES = oracle.programs_in("cases")
# Small margins move the hand-over from counting to stepping through the whole program.
# A stride has to be longer than its margin for the counter to take part.
ENGINES = {"step": (STEP, 1), "margin0": (margin(0), 1), "margin1": (margin(1), 3)}
either_engine = pytest.mark.parametrize("options", [STEP, margin(1)], ids=["step", "margin1"])


def check(guest, name, plans, options, unknown=(), skid=0):
    trace = oracle.trace(name).without(unknown)
    launches = sweep(guest, name, plans, options)
    # An overflow can be later than a small margin allows. The count must be true even so.
    judge(launches, trace, status=trace.status, late=0 if "-s" in options else arch.BLOCK + skid)
    return launches


@pytest.mark.guests("6.12x2")
@pytest.mark.parametrize("case", CASES)
def test_a_plain_run_ends_as_the_oracle_says(guest, case):
    assert guest.run([program(case)]).status == oracle.trace(case).shell_status


@pytest.mark.everywhere
@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("case", CASES)
def test_every_n_by_rearming(guest, case, engine):
    options, stride = ENGINES[engine]
    check(guest, case, strided(oracle.trace(case), stride), options)


@pytest.mark.guests("6.12x1")
@pytest.mark.parametrize("options", [STEP, margin(7)], ids=["step", "margin7"])
@pytest.mark.parametrize("case", CASES)
def test_every_n_from_a_fresh_launch(guest, case, options):
    check(guest, case, fresh(oracle.trace(case)), options)


@pytest.mark.stress
@pytest.mark.everywhere
@pytest.mark.parametrize("case", CASES)
def test_every_n_in_every_way(guest, case):
    trace = oracle.trace(case)
    for options in STEP, *map(margin, range(8)):
        check(guest, case, fresh(trace) + strided(trace, 2) + strided(trace, 9), options)


@pytest.mark.guests("6.12x2")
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
    trace = oracle.trace(case)
    with guest.pmu(skid=arch.SMALL_SKID):
        judge(sweep(guest, case, strided(trace, 4), margin(2)), trace, status=trace.status)


@pytest.mark.guests("precise")
@pytest.mark.parametrize("case", CASES)
def test_a_skid_beyond_the_margin_gives_the_true_count(guest, case):
    with guest.pmu(skid=4):
        check(guest, case, strided(oracle.trace(case), 7), margin(1), skid=4)


@either_engine
@pytest.mark.parametrize("case", ["cases/rep", "cases/rep_fault"])
def test_rep_with_every_debug_register_taken(guest, case, options):
    check(guest, case, strided(oracle.trace(case), 3), ["-b", *options])


@either_engine
@pytest.mark.parametrize("case", ["cases/syscall", "cases/signal", "cases/restart_silent",
                                  "cases/restart_handled", "cases/seccomp"])
def test_under_a_system_call_tracer(guest, case, options):
    launches = check(guest, case, strided(oracle.trace(case), 3),
                     ["-t", "syscalls", *options], unknown=arch.SPOILED_BY_TRACING_CALLS)
    hits = {launch.tracer_hits for launch in launches}
    assert len(hits) == 1 and hits != {0}


def debug(guest, tracer, label, options, plans):
    """The set of the numbers of traps that the tracer got in each launch."""
    address = oracle.listing("debuggee").labels[label]
    launches = check(guest, "debuggee", plans, ["-t", tracer, "-a", address, *options],
                     unknown=arch.SPOILED_BY_STEPPING)
    return {launch.tracer_hits for launch in launches}


@either_engine
@pytest.mark.parametrize("label", ["break_here", "break_at_call"])
@pytest.mark.parametrize("tracer", ["breakpoint", "hardware"])
def test_a_debuggers_breakpoints_count_nothing(guest, tracer, label, options):
    trace = oracle.trace("debuggee")
    visits = [state[arch.PC] for state in trace.states].count(
        oracle.listing("debuggee").labels[label])
    plans = strided(trace, 1) + strided(trace, 3)
    assert debug(guest, tracer, label, options, plans) == {visits}


@either_engine
def test_a_debugger_gets_each_of_its_own_steps(guest, options):
    trace = oracle.trace("debuggee")
    plans = strided(trace, 1) + strided(trace, 3)
    # The return from execve is reported as a step, and the exit call is not. arm64 also reports
    # each call twice, as a run with no budget after the first stop shows.
    [undisturbed] = debug(guest, "steps", "_start", options, [[0]])
    assert undisturbed >= trace.total
    assert debug(guest, "steps", "_start", options, plans) == {undisturbed}


def test_a_watchpoint_hit_before_the_tail(guest):
    trace = oracle.trace("debuggee")
    assert debug(guest, "watchpoint", "watched", margin(3), fresh(trace)[8:]) == {1}


def test_a_watchpoint_hit_during_a_step(guest):
    trace = oracle.trace("debuggee")
    assert debug(guest, "watchpoint", "watched", STEP, fresh(trace)) == {1}


@pytest.mark.parametrize("options", [PMU, STEP], ids=["pmu", "step"])
@pytest.mark.parametrize("name, count", [("compat", 0), ("compat", 2), ("far_jump", 50),
                                         ("far_jump", 10**9)])
def test_32_bit_code_is_refused_and_runs_on(guest, name, count, options):
    [launch] = sweep(guest, name, [[count]], options)
    assert [stop.outcome for stop in launch.stops] == ["unsupported"]
    assert os.waitstatus_to_exitcode(launch.status) == 7


def test_32_bit_code_is_found_at_a_context_switch(guest):
    [launch] = sweep(guest, "far_spin", [[0, 10**15]], ["-k", "-n", "migration"])
    assert [stop.outcome for stop in launch.stops] == ["expired", "unsupported"]


@pytest.mark.no_pmu
@pytest.mark.parametrize("case", CASES)
def test_stepping_needs_no_counter(guest, case):
    check(guest, case, strided(oracle.trace(case), 2), STEP)
