# SPDX-License-Identifier: GPL-2.0
"""Each count says what it rests on, and code that the counter gets wrong lowers that."""

import json

import pytest

import counting
from cli import NEVER, report
from counters import apart, disguise, needs_x86_faults, on_profile
from guest import program

pytestmark = on_profile("zen")


@pytest.mark.stress
@pytest.mark.parametrize("command, options, grade", [
    ("stat", "", "calibrated"), ("stat", "--engine step", "stepped"),
    ("trace", "--count 2", "stepped"), ("trace", "--skip 200k --count 2", "calibrated"),
    ("mix", "--count 2", "stepped"), ("mix", "--skip 200k --count 2", "calibrated")])
def test_each_command_has_one(guest, command, options, grade):
    name = counting.workers(2) if command == "stat" else ["--then", "kill", program("churn")]
    result = guest.run(["ibudget", command, "--json", *options.split(), *name])
    assert json.loads(result.stderr.splitlines()[-1])["grade"] == grade


@pytest.mark.guests("debugx1")
def test_a_budget_within_the_margin_is_stepped(guest):
    assert report(guest, 100, "--", program("churn"))[1]["grade"] == "stepped"


@needs_x86_faults
def test_only_programs_with_x87_resets_pay_for_them(guest):
    resets = "sh", "-c", f"{program('miscounted')} x87; :"
    assert counting.report(guest, "stat", "--", *counting.GZIP)["grade"] == "calibrated"
    counted = counting.report(guest, "stat", "--", *resets)
    stepped = counting.report(guest, "stat", "--engine", "step", "--", *resets)
    assert counted["grade"] == "bounded"
    assert 0 < counted["instructions"] - stepped["instructions"] <= counted["error"]


@pytest.mark.stress
@needs_x86_faults
def test_resets_in_a_library_are_found_as_it_is_loaded(guest):
    """mawk loads libm, which has some."""
    result, end = report(guest, NEVER, "--", "mawk", "BEGIN {}")
    assert (end["outcome"], end["grade"]) == ("exited", "bounded") and "x87" in result.stderr
    result = guest.run("ibudget stat --verify --json -- mawk 'BEGIN {}' </dev/null")
    assert json.loads(result.stderr.splitlines()[-1])["exact"]


@pytest.mark.stress
@needs_x86_faults
def test_transactions_are_warned_of_where_the_cpu_has_them(guest, scratch):
    def stat(prefix, *command):
        return guest.run(apart(f"{prefix} ibudget stat --strict -- {' '.join(command)}"))

    cpu = guest.check("sed -n '2,/^$/p' /proc/cpuinfo").strip().replace(" fpu", " fpu rtm")
    tsx = disguise(scratch, [cpu])
    result = stat(tsx, program("transaction"))
    assert result.status == 125 and "hardware transactions" in result.stderr
    assert stat("", program("transaction")).status == 0
    assert "transactions" not in stat(tsx, program("cli/static"), "plain").stderr
    recording = guest.run(apart(f"{tsx} ibudget record --schedule {scratch}/s -- "
                                f"{program('transaction')}"))
    assert "hardware transactions" in recording.stderr
