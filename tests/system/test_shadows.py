# SPDX-License-Identifier: GPL-2.0
"""A stop point is found behind an instruction that keeps a hardware breakpoint from firing."""

import pytest

import oracle
from arrivals import ENGINES, events
from cli import ONE_GUEST, report
from guest import ARCH, program
from sweep import INEXACT

LAPS = 3
if ARCH == "x86_64":
    LAP = "r15"
    SHADOWS = ["first", "smsw", "sgdt", "cli", "run", "mov_ss", "two_mov_ss", "call", "jit"]
else:
    LAP = "x19"
    SHADOWS = ["first", "run", "call"]

each_engine = pytest.mark.parametrize("engine", ENGINES)


def address(label):
    return 0x10000003 if label == "behind_jit" else oracle.listing("shadowed").labels[label]


def arrivals(guest, engine, labels, *arguments, hits=1):
    """The label and the lap of each stop, and the run's last event."""
    by_pc = {address(label): label for label in labels}
    *stops, end = events(guest, engine, "shadowed", *arguments, points=by_pc, hits=hits)
    assert all(stop.type == "point" and not stop.flags & INEXACT for stop in stops)
    return [(by_pc[stop.pc], stop.registers[LAP]) for stop in stops], end


def in_each_lap(labels):
    return [(label, lap) for lap in range(1, LAPS + 1) for label in labels]


@pytest.mark.guests("6.12x1", "6.1x1", "debugx1")
@each_engine
def test_each_arrival_is_a_stop(guest, engine):
    [plain] = events(guest, engine, "shadowed")
    for name in SHADOWS:
        labels = [f"behind_{name}"]
        stops, end = arrivals(guest, engine, labels)
        assert stops == in_each_lap(labels)
        assert (end.type, end.instructions) == ("exited", plain.instructions)
        assert engine == "step" or end.steps <= 2 * LAPS


@pytest.mark.guests(ONE_GUEST)
@each_engine
def test_a_point_on_the_instruction_too(guest, engine):
    labels = ["at_first", "behind_first"]
    assert arrivals(guest, engine, labels)[0] == in_each_lap(labels)
    assert arrivals(guest, engine, labels, hits=2)[0] == [(label, 2) for label in labels]


@pytest.mark.guests(ONE_GUEST)
@each_engine
def test_all_of_them_at_once(guest, engine):
    labels = [f"behind_{name}" for name in SHADOWS]
    assert arrivals(guest, engine, labels)[0] == in_each_lap(labels)


@pytest.mark.guests(ONE_GUEST)
def test_from(guest):
    label = f"behind_{SHADOWS[1]}"
    _, found = report(guest, 0, "--from", label, "--", program("shadowed"))
    assert (found["outcome"], int(found["pc"], 16)) == ("expired", address(label))


@pytest.mark.guests(ONE_GUEST)
@each_engine
def test_on_the_handler_of_an_aborted_rseq(guest, engine):
    # The hold at the first point aborts the sequence, as the thread is about to go on from there.
    labels = oracle.listing("rseq_abort").labels
    points = [labels["waiting"], labels["aborted"]]
    *_, stop, end = events(guest, engine, "rseq_abort", points=points)
    assert (stop.type, stop.pc, end.type) == ("point", labels["aborted"], "exited")


@pytest.mark.guests("6.12x1", "6.1x1", "debugx1")
def test_behind_a_call_of_the_vsyscall_page(guest):
    labels = ["behind_vsyscall"]
    for engine in "none", "pmu":
        assert arrivals(guest, engine, labels, "vsyscall")[0] == in_each_lap(labels)
    # So many points are found by stepping, which cannot follow that call.
    labels = [f"behind_{name}" for name in SHADOWS]
    stops, end = arrivals(guest, "none", labels, "vsyscall")
    assert (stops, end.type) == (in_each_lap(labels)[:len(labels)], "lost")
