# SPDX-License-Identifier: GPL-2.0
"""The library's interface: each CASE of tests/programs/api, and loading the module."""

import re

import pytest

import arch
import oracle
from guest import ROOT, program
from sweep import STEP, judge, judge_every_turn, strided, sweep

CASES = [f"{source.stem}/{name}" for source in sorted(ROOT.glob("tests/programs/api/*.c"))
         for name in re.findall(r"^CASE\((\w+)\)", source.read_text(), re.M)]


@pytest.mark.guests("6.12x1", "6.12x2", "6.1x1", "debug")
@pytest.mark.parametrize("case", CASES)
def test_case(guest, case):
    source, name = case.split("/")
    guest.check([program(f"api/{source}"), name])


# The guests whose counter has branches: enum ibudget_branch_event, and a margin beyond its skid.
BRANCH_COUNTERS = {"intel": (2, 200), "debug-intel": (2, 200), "debug-intelx2": (2, 200),
                   "intel-haswell": (1, 200), "neoverse": (6, 1100), "zen": (5, 0)}
BRANCH_CASES = [case for case in CASES if case.startswith(("branches/", "relay/each_leg"))]


def check_with_branch_counter(guest, configuration, case, **more):
    source, name = case.split("/")
    event, margin = BRANCH_COUNTERS[configuration]
    settings = {"BRANCH_EVENT": event, "BRANCH_MARGIN": margin, **more}
    guest.check(["env", *(f"{key}={value}" for key, value in settings.items()),
                 program(f"api/{source}"), name])


@pytest.mark.guests("intel", "neoverse")
@pytest.mark.parametrize("case", BRANCH_CASES)
def test_with_a_branch_counter(guest, configuration, case):
    check_with_branch_counter(guest, configuration, case)


@pytest.mark.stress
@pytest.mark.guests("intel-haswell", "debug-intel", "debug-intelx2", "neoverse")
@pytest.mark.parametrize("case", BRANCH_CASES)
def test_with_other_branch_counters(guest, configuration, case):
    check_with_branch_counter(guest, configuration, case)


def test_an_open_device_keeps_the_module_loaded(guest):
    result = guest.run("rmmod ibudget < /dev/ibudget")
    assert result.status == 1 and "is in use" in result.stderr, result.stderr
    guest.check("test -c /dev/ibudget")


def reload_module(guest):
    guest.check("rmmod ibudget && ! test -e /dev/ibudget")
    guest.check('insmod "$IBUDGET_MODULES/ibudget.ko"')


def test_unload_and_reload(guest):
    trace = oracle.trace("cases/signal")
    reload_module(guest)
    judge_every_turn(guest, "cases/signal", trace, 1, late=arch.BLOCK)
    reload_module(guest)
    judge(sweep(guest, "cases/signal", strided(trace, 2), STEP), trace, status=0)
    assert guest.check("stat -c %a /dev/ibudget") == "660\n"
