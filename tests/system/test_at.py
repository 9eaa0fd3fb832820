# SPDX-License-Identifier: GPL-2.0
"""The position that --after reports, and --at, which returns there."""

import re

import pytest

import arch
import oracle
from cli import APP, after, assert_error, report, report_of, sled
from counters import needs_x86_faults, on_profile, registers_of, true_count, uncorrectable
from counting import GZIP
from guest import program

pytestmark = on_profile("intel")
GAUNTLET = "--then", "kill", "--", program("gauntlet")
COUNT = 31_234


def branches_by_the_oracle(count):
    """The position after that many instructions, from the oracle's pcs and objdump's names."""
    pcs = [oracle.periodic("gauntlet").at(n)[arch.PC] for n in range(count + 1)]
    code = oracle.listing("gauntlet").code
    behind = [n for n in range(1, count + 1) if re.match(arch.COUNTED_BRANCH, code[pcs[n - 1]])]
    return f"T1:b{len(behind)}+{count - behind[-1]}:{pcs[behind[-1]]:#x}"


@pytest.mark.parametrize("engine, grade", [("pmu", "calibrated"), ("step", "stepped")])
def test_a_position_is_the_oracles_and_leads_back(guest, engine, grade):
    position = report(guest, COUNT, "--engine", engine, *GAUNTLET)[1]["position"]
    assert position == branches_by_the_oracle(COUNT)
    _, stop = report_of(guest, "--at", position, "--engine", engine, *GAUNTLET)
    assert stop.items() >= {"outcome": "expired", "instructions": COUNT, "budget": None,
                            "grade": grade, "position": position}.items()
    assert true_count("gauntlet", registers_of(stop)) == COUNT
    # On arm64 each arrival at the anchor takes a step.
    assert (stop["steps"] < COUNT / 4) == (engine == "pmu")


@pytest.mark.stress
@needs_x86_faults
def test_a_position_survives_a_count_that_is_off(guest):
    with uncorrectable(guest):
        result = after(guest, "300k", *GAUNTLET)
        _, first = report(guest, "300k", *GAUNTLET)
        _, again = report_of(guest, "--at", first["position"], *GAUNTLET)
    _, exact = report_of(guest, "--at", first["position"], *GAUNTLET)
    assert re.search(r"the count is bounded; to return here: --at T1:b\d+\+\d+:0x", result.stderr)
    counts = {true_count("gauntlet", registers_of(stop)) for stop in (first, again, exact)}
    assert counts == {exact["instructions"]} != {300_000} and again["steps"] < 1000


@pytest.mark.guests("debugx1")
def test_with_no_event_for_branches(guest):
    position = report(guest, 100_000, *GAUNTLET)[1]["position"]
    assert position == f"T1:i100000:{oracle.periodic('gauntlet').at(100_000)[arch.PC]:#x}"
    for position, count in (position, 100_000), (branches_by_the_oracle(COUNT), COUNT):
        _, stop = report_of(guest, "--at", position, *GAUNTLET)
        assert stop["exact"] and true_count("gauntlet", registers_of(stop)) == count


@pytest.mark.stress
def test_a_position_has_its_thread_and_its_starting_point(guest):
    static = program("cli/static")
    command = "--then", "kill", "--", "sh", "-c", f"{static} plain; :"
    position = report(guest, 60, "--thread", "T2", "--from", "sled", *command)[1]["position"]
    _, stop = report_of(guest, "--at", position, *command)
    assert (stop["thread"], stop["from"], stop["pc"]) == ("T2", "sled", hex(sled(static)[60]))


@pytest.mark.stress
def test_a_real_program(guest):
    command = "--then", "kill", "--", *GZIP
    _, stop = report(guest, "2M", *command)
    _, again = report_of(guest, "--at", stop["position"], *command)
    assert (again["instructions"], again["regs"]) == (2_000_000, stop["regs"])


@pytest.mark.stress
def test_a_position_that_the_program_does_not_have(guest):
    elsewhere = branches_by_the_oracle(COUNT).rpartition(":")[0] + ":0x1000"
    assert_error(guest.run(["ibudget", "--at", elsewhere, "--engine", "step", *GAUNTLET]), 125,
                 "the position has 0x1000")
    result, stop = report_of(guest, "--at", elsewhere, "--strict", *GAUNTLET)
    assert (result.status, stop["outcome"]) == (125, "overshot") and "past the" in result.stderr
    result = guest.run(["ibudget", "--at", "T1:b999999999+0", "--", APP, "plain"])
    assert "exited after" in result.stderr and "not at the position" in result.stderr


@pytest.mark.stress
@pytest.mark.parametrize("arguments, cause", [
    *((["--at", text], "is not a position") for text in (
        "", "50000", "T0:i5", "T1:b5", "T1:b0+1", "T1:i-5", "T1:i5+1", "T1:i5:0x", "T1:i5@",
        "T1:i99999999999999999999")),
    (["--at", "T1:i5", "--after", "5"], "choose one"),
    (["--at", "T1:i5", "--thread", "T2"], "another thread"),
    (["--at", "T1:i5@main", "--from", "exit"], "starting point"),
    (["--at", "T1:i5@a.c:"], "no line number"),
    (["--at", "T1:i5", "-p", "1"], "drop -p"),
])
def test_bad_input(guest, arguments, cause):
    assert_error(guest.run(["ibudget", *arguments, "--", "true"]), 125, cause)
