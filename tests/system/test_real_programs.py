# SPDX-License-Identifier: GPL-2.0
"""Dynamically linked programs, through the tool."""

import json

import pytest

import arch
import oracle
from counting import GZIP
from guest import program

PYTHON = ["/usr/bin/python3", "-S", "-c", "print(sum(n * n for n in range(100000)))"]
FIXED = ["--clean-env", "--env", "PYTHONHASHSEED=0"]


def stop_of(guest, count, command, *options):
    result = guest.run(["ibudget", "--after", count, "--then", "kill", "--json", *options, "--",
                        *command], timeout=300)
    assert result.status == 124, result.stderr
    report = json.loads(result.stderr)
    assert (report["outcome"], report["instructions"], report["exact"]) == ("expired", count, True)
    assert "pmu" not in options or report["steps"] < count / 2
    return {name: int(value, 16) for name, value in report["regs"].items()}


def place(registers):
    """The loader reads the time stamp counter, so other registers may differ between runs."""
    return registers[arch.PC], registers[arch.SP]


@pytest.mark.random_addresses
@pytest.mark.parametrize("command, stepped, far", [
    pytest.param(GZIP, 400_000, 1_000_000, id="gzip", marks=pytest.mark.stress),
    pytest.param(PYTHON, 600_000, 30_000_000, id="python3")])
@pytest.mark.guests("6.12x1")
def test_the_same_stop_in_every_run_and_with_either_engine(guest, scale, command, stepped, far):
    def places(count, *variants):
        return {place(stop_of(guest, count, command, *FIXED, *options)) for options in variants}

    pmu, step = ["--engine", "pmu"], ["--engine", "step"]
    assert len(places(scale(stepped, far), pmu, step)) == 1
    assert len(places(far, *[pmu] * scale(2, 20), [*pmu, "--margin", "777"])) == 1


@pytest.mark.guests("6.1x1")
def test_a_dynamic_program_against_the_stepper(guest, scale):
    """The C library picks its code by the CPU, so here the stepper runs in the guest.

    The loader reads the environment, so both sides keep the guest's.
    """
    limit = scale(6000, 150_000)
    text = guest.check([program("stepper"), "-p", "-n", limit, *GZIP], timeout=600)
    states = oracle.parse(text).states
    for count in range(0, limit, limit // scale(6, 100) - 1):
        assert stop_of(guest, count, GZIP, "--margin", "600")[arch.PC] == states[count][arch.PC]


def test_an_unspent_budget_changes_no_output(guest):
    command = " ".join(GZIP)
    assert guest.check(f"ibudget --after 1G -- {command}") == guest.check(command)
