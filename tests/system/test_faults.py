# SPDX-License-Identifier: GPL-2.0
"""The fault matrix: each stop is exact, or flagged with its true count or a bound that holds.

Each row is calibrated by `ibudget doctor` under its own faults, and judged by the registers.
"""

import collections
import dataclasses
import itertools
import random

import pytest

import arch
import oracle
from counters import (CORRECTABLE, EVERY_EXCEPTION, IMPERFECT, UNCORRECTABLE, calibrated, doctor,
                      faulty, outcome_of, true_count)
from sweep import INEXACT, judge, margin, strided, sweep

# After a loss every stop of a launch is flagged, so launches are short.
STOPS_PER_LAUNCH = 10


@dataclasses.dataclass
class Row:
    faults: dict
    # Besides exact stops, these may occur. The first must.
    outcomes: tuple = ()
    program: str = "churn"
    noise: str = ""
    margin: int = 0
    on_debug: bool = False
    # Faults that begin after the calibration.
    later: dict = dataclasses.field(default_factory=dict)


LOST_OVERFLOWS = {"skid": 100, "jitter": 100, "lose": 1}
PERIOD_LIMITS = {"min_period": 128, "max_period": 5000}
THROTTLE = {"throttle": True}
ALL_AT_ONCE = {**LOST_OVERFLOWS, **PERIOD_LIMITS, **THROTTLE}

ROWS = {
    "long_skid": Row(arch.uneven_skid(1500, 500)),
    "skid_beyond_the_margin": Row({"skid": 700, **IMPERFECT}, ("overshot",), margin=100),
    "lost_overflows": Row(LOST_OVERFLOWS),
    "lost_overflows_for_good": Row(EVERY_EXCEPTION, ("overshot",), program="spin",
                                   later={"drop": 1}, on_debug=True),
    "lost_overflows_at_switches": Row({"skid": 400, "lose": 1}, noise="stops"),
    "period_limits": Row(PERIOD_LIMITS),
    "throttle": Row(THROTTLE),
    "throttle_outrun": Row({**THROTTLE, "late": 100}, ("lost",)),
    "small_cores": Row({"small_cores": 1, **CORRECTABLE}, noise="migration"),
    "rival": Row({"lose": 1, "skid": 100}, ("lost",), noise="rival"),
    "far_branches_on_return": Row(CORRECTABLE),
    "far_branches_on_entry": Row({**EVERY_EXCEPTION, "overcount": 1}),
    "far_branches_and_signals": Row(EVERY_EXCEPTION, program="spin", noise="signals"),
    "far_branches_and_migration": Row(CORRECTABLE, noise="migration"),
    "far_branches_of_its_own": Row(EVERY_EXCEPTION, ("bounded",), program="far_lap"),
    "far_branches_and_rival": Row(EVERY_EXCEPTION, ("lost",), noise="rival", on_debug=True),
    "far_branches_and_all": Row({**CORRECTABLE, **ALL_AT_ONCE}, noise="stops", on_debug=True),
    "uncorrectable": Row(UNCORRECTABLE, ("bounded",)),
    "uncorrectable_with_far_branches": Row({"overcount": 5, "overcount_on_entry": 1},
                                           ("bounded, and right", "bounded"),
                                           program="spin", noise="signals"),
    "uncorrectable_rep": Row({"rep_undercount": 1}, ("bounded",)),
    "uncorrectable_and_all": Row({**EVERY_EXCEPTION, "dead_events": 3, **ALL_AT_ONCE},
                                 ("bounded",), noise="migration", on_debug=True),
    "uncorrectable_and_rival": Row(UNCORRECTABLE, ("bounded", "lost"), noise="rival"),
    "speclockmap": Row({"speclock": 1, **CORRECTABLE}, ("bounded",), program="locked"),
}


def run_row(guest, name, launches):
    row, rng = ROWS[name], random.Random(name)
    plans = [list(itertools.accumulate(int(2000 * 500 ** rng.random())
                                       for _ in range(STOPS_PER_LAUNCH)))
             for _ in range(launches)]
    if row.noise == "rival":
        # Long enough for the rival to find the thread in user mode.
        plans[0][-1] += 30_000_000
    with faulty(guest, **row.faults):
        report = doctor(guest)
        options = ["-k", "-n", row.noise, *calibrated(report),
                   *margin(row.margin or report["margin"])]
        with faulty(guest, **row.later):
            stops = [stop for launch in sweep(guest, row.program, plans, options, timeout=300)
                     for stop in launch.stops]
    seen = collections.Counter(outcome_of(stop, true_count(row.program, stop.registers))
                               for stop in stops)
    print(name, report["model"], dict(seen))
    allowed = {"exact", *row.outcomes}
    if "bounded" in allowed:
        allowed.add("bounded, and right")
    assert set(seen) <= allowed, seen
    assert seen[(*row.outcomes, "exact")[0]], seen
    # A plan skips the counts that its thread has run past.
    assert row.outcomes or len(stops) == launches * STOPS_PER_LAUNCH
    # The counter has done most of the way.
    assert "small" in name or row.noise == "rival" or stops[-1].steps < stops[-1].instructions / 4


@pytest.mark.guests("6.12x2")
@pytest.mark.parametrize("name", ROWS)
def test_matrix(guest, scale, name):
    run_row(guest, name, scale(1, 26))


@pytest.mark.stress
@pytest.mark.guests("6.1x2")
@pytest.mark.parametrize("name", ROWS)
def test_matrix_on_the_oldest_kernel(guest, name):
    run_row(guest, name, 2)


@pytest.mark.guests("debug")
@pytest.mark.parametrize("name", [name for name, row in ROWS.items() if row.on_debug])
def test_matrix_on_the_debug_kernel(guest, scale, name):
    run_row(guest, name, scale(1, 5))


CASES = sorted(source.stem for source in arch.SOURCES.glob("cases/*.S"))
# These enter the kernel in the most ways.
FEW_CASES = ["handled_fault", "own_int3", "seccomp", "syscall"]
TRACED_CASES = ["seccomp", "restart_silent", "signal"]
MODELS = {
    "plain": ({}, []),
    # These are bounded, as test_exactness.py shows.
    "amd-far-branches": (CORRECTABLE, ["iret", "umip"]),
}


def sweep_case(guest, case, report, plans, *options):
    trace = oracle.trace(f"cases/{case}").without(arch.SPOILED_BY_TRACING_CALLS)
    launches = sweep(guest, f"cases/{case}", [[trace.total + 100], *strided(trace, 7)[:plans]],
                     [*calibrated(report, min_period=2), *margin(1), *options])
    return launches, trace


@pytest.mark.guests("6.12x1")
@pytest.mark.parametrize("model", MODELS)
def test_each_model_holds_through_awkward_instructions(guest, scale, model):
    faults, beyond_it = MODELS[model]
    runs = [(case, []) for case in scale(FEW_CASES, CASES) if faults and case not in beyond_it]
    runs += [(case, ["-t", "syscalls"]) for case in TRACED_CASES[:scale(1, 3)]]
    with faulty(guest, **faults):
        report = doctor(guest)
        assert report["model"] == model
        for case, tracer in runs:
            print(case, *tracer)
            launches, trace = sweep_case(guest, case, report, scale(2, 4), *tracer)
            judge(launches, trace, status=trace.status, late=arch.BLOCK)


@pytest.mark.guests("6.12x1")
def test_a_traced_call_numbered_minus_one_is_flagged_under_far_branches(guest):
    with faulty(guest, **EVERY_EXCEPTION):
        launches, trace = sweep_case(guest, "syscall", doctor(guest), 7, "-t", "syscalls")
    assert any(stop.outcome == "lost" for launch in launches for stop in launch.stops)
    for launch in launches:
        launch.stops = [stop for stop in launch.stops if not stop.flags & INEXACT]
    judge(launches, trace, status=trace.status, late=arch.BLOCK)
