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
# Each of these runs three times, and so only `make stress` has time for them in every guest.
THREE_ENGINES = [case for case in CASES
                 if case.startswith(("branches/", "calls/", "postpone/", "relay/"))]


def check_case(guest, case, *settings):
    source, name = case.split("/")
    guest.check([*settings, program(f"api/{source}"), name])


@pytest.mark.guests("6.12x1", "6.12x2", "6.1x1", "debug")
@pytest.mark.parametrize("case", [case for case in CASES if case not in THREE_ENGINES])
def test_case(guest, case):
    check_case(guest, case)


@pytest.mark.guests("6.12x1")
@pytest.mark.parametrize("case", THREE_ENGINES)
def test_with_no_engine_too(guest, case):
    check_case(guest, case)


@pytest.mark.stress
@pytest.mark.guests("6.12x2", "6.1x1", "debug")
@pytest.mark.parametrize("case", THREE_ENGINES)
def test_with_no_engine_in_other_guests(guest, case):
    check_case(guest, case)


# By a guest's profile: its enum ibudget_branch_event, and a margin beyond its skid, if any is.
BRANCH_COUNTERS = {"intel": (2, 200), "intelx2": (2, 200), "intel-haswell": (1, 200),
                   "neoverse": (6, 1100), "cloud-cpuid": (2, 0), "zen-speclockmap": (5, 0)}
BRANCH_CASES = [case for case in CASES
                if case.startswith(("branches/", "relay/each_leg", "calls/an_anchor"))]
LOOSE = "branches/a_loose_stop_is_right_behind_some_branch"


def check_with_branches(guest, configuration, case):
    event, margin = BRANCH_COUNTERS[configuration.removeprefix("debug-")]
    check_case(guest, case, "env", f"BRANCH_EVENT={event}", f"BRANCH_MARGIN={margin}")


@pytest.mark.guests("intel", "neoverse")
@pytest.mark.parametrize("case", BRANCH_CASES)
def test_with_a_branch_counter(guest, configuration, case):
    check_with_branches(guest, configuration, case)


@pytest.mark.stress
@pytest.mark.guests("intel-haswell", "debug-intel", "debug-intelx2", "neoverse")
@pytest.mark.parametrize("case", BRANCH_CASES)
def test_with_other_branch_counters(guest, configuration, case):
    check_with_branches(guest, configuration, case)


@pytest.mark.guests("intel", "neoverse")
def test_a_loose_stop_outlasts_lost_interrupts(guest, configuration):
    with guest.pmu(drop=2):
        check_with_branches(guest, configuration, LOOSE)


@pytest.mark.guests("intel", "neoverse")
def test_a_rival_for_the_branch_counter(guest, configuration):
    check_with_branches(guest, configuration, "losses/a_rival_for_the_counter_costs_no_branch")


@pytest.mark.stress
@pytest.mark.guests("cloud-cpuid")
def test_a_counter_that_a_hypervisor_has_stopped_is_lost(guest, configuration):
    with guest.pmu(freeze=2_000_000):
        check_with_branches(guest, configuration, "losses/a_frozen_counter_is_lost")


@pytest.mark.stress
@pytest.mark.guests("cloud-cpuid")
def test_a_hypervisor_need_not_trap_behind_cpuid(guest):
    with guest.pmu(freeze=0):
        check_case(guest, "branches/each_kind_of_branch_counts_once")


@pytest.mark.stress
@pytest.mark.guests("debug-intelx2")
def test_an_evicted_branch_counter_is_lost(guest, configuration):
    check_with_branches(guest, configuration,
                        "losses/a_counter_that_goes_as_the_thread_runs_is_lost")


@pytest.mark.stress
@pytest.mark.guests("zen-speclockmap")
def test_speclockmap_puts_branches_in_doubt(guest, configuration):
    check_with_branches(guest, configuration, "losses/speculative_locks_put_the_branches_in_doubt")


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
