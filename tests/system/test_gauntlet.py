# SPDX-License-Identifier: GPL-2.0
"""Stops at random N under each profile: none is wrong and called exact, and every bound holds.

IBUDGET_STOPS changes how many `make stress` makes under each. Those on zen take by far the longest,
since each steps a tail of 50,000.
"""

import collections
import itertools
import os
import random

import pytest

import arch
import cli
import oracle
from counters import calibrated, doctor, outcome_of, registers_of, true_count
from guest import ARCH, PROFILES, program
from sweep import STEP, margin, parse_launches, text_of

MOSTLY_EXACT = "intel", "zen", "neoverse"
STOPS = int(os.environ.get("IBUDGET_STOPS", 10_000))
# After a loss every stop of a launch is flagged.
STOPS_PER_LAUNCH = 50
LAUNCHES_PER_SWEEP = 10
# Each program with sweep's noise, and the most that it is counted for between two tails.
COURSES = [("gauntlet", "", 20_000), ("spin", "signals", 400_000)]
LONGEST_STEPPED = 2000
# The oracle's run starts no rival, so its registers differ until then.
PROLOGUE = 100
# A small core has no counter, and each instruction is stepped there.
LONGEST_ON_A_HYBRID = 20_000
# Where no share of exact stops is due, a shorter tail costs less and brings more overshoots.
SHORT_MARGIN = 2000


def settle(name, stop):
    """A stop with no step behind it may be in front of a handler, which no count has reached."""
    labels = oracle.listing(name).labels
    origins = {labels.get("skip"): "faulting", labels["handler"]: "signalled"}
    if name != "gauntlet" or stop.outcome == "expired" or stop.pc not in origins:
        return stop.registers
    return {arch.PC: labels[origins[stop.pc]], arch.COUNTER: stop.registers[arch.COUNTER]}


def options_as_the_tool_has_them(report):
    """But for the margin, which is the library's. The tool's is longer for its single stop."""
    if not report["calibration"]:
        return STEP
    # These programs have no resets, as the tool would find.
    exact = {"error_per_entry": 0, "error_per_million": 0}
    changes = exact if report["exact_without_resets"] and report["exact"] else {}
    return [*calibrated(report, **changes), *margin(report["margin"])]


def outcomes(guest, report, course, count, rng):
    name, noise, longest = course
    tail = report["margin"] or 0
    if guest.name == "intel-hybrid":
        longest = LONGEST_ON_A_HYBRID
    distances = [tail + rng.randrange(1, longest if tail else LONGEST_STEPPED)
                 for _ in range(count)]
    plans = [[PROLOGUE + n for n in itertools.accumulate(distances[first:first + STOPS_PER_LAUNCH])]
             for first in range(0, count, STOPS_PER_LAUNCH)]
    output = guest.check([program("sweep"), "-k", "-n", noise,
                          *options_as_the_tool_has_them(report), program(name), "contend"],
                         stdin=text_of(plans), timeout=900)
    for launch in parse_launches(name, output):
        # The counter has done some of the way.
        assert not tail or guest.cpus > 1 or launch.stops[-1].steps < launch.stops[-1].instructions
        for stop in launch.stops:
            yield outcome_of(stop, true_count(name, settle(name, stop)))


def run_gauntlet(guest, stops):
    report, rng, seen = doctor(guest), random.Random(guest.name), collections.Counter()
    if report["margin"] and guest.name not in MOSTLY_EXACT:
        report["margin"] = min(report["margin"], SHORT_MARGIN)
    batch = min(stops // len(COURSES), STOPS_PER_LAUNCH * LAUNCHES_PER_SWEEP)
    # A plan skips the counts that its thread has run past.
    for course in itertools.takewhile(lambda _: seen.total() < stops, itertools.cycle(COURSES)):
        seen.update(outcomes(guest, report, course, min(batch, stops - seen.total()), rng))
        print(f"\n{guest.name}: {seen.total()} stops, margin {report['margin']}: {dict(seen)}")
    return seen


@pytest.mark.stress
@pytest.mark.guests(*PROFILES)
def test_many_stops(guest):
    seen = run_gauntlet(guest, STOPS)
    assert guest.name not in MOSTLY_EXACT or seen["exact"] >= 0.99 * STOPS


@pytest.mark.stress
@pytest.mark.guests(*PROFILES)
def test_the_tool_with_no_options(guest):
    """Each stop is judged as above, and its position leads back to it."""
    rng, most = random.Random(guest.name), 30_000 if "no-pmu" in guest.name else 600_000
    for count in rng.sample(range(most // 2, most), 3):
        arguments = "--then", "kill", "--", program("gauntlet"), "contend"
        _, stop = cli.report(guest, count, *arguments)
        true = true_count("gauntlet", registers_of(stop))
        assert stop["exact"] == (stop["grade"] != "bounded")
        assert stop["error"] is None or abs(stop["instructions"] - true) <= stop["error"], stop
        assert not stop["exact"] or true == count
        if ":0x" in (stop["position"] or "") and "cloud" not in guest.name:
            _, again = cli.report_of(guest, "--at", stop["position"], *arguments)
            assert again["outcome"] == "overshot" or true_count(
                "gauntlet", registers_of(again)) == true


if ARCH == "x86_64":
    @pytest.mark.guests("intel", "zen", "debugx1")
    def test_a_few_stops(guest):
        """Too few to ask for 99%: a late interrupt or two would be bad luck."""
        stops = 100 if guest.name == "intel" else 6
        assert run_gauntlet(guest, stops)["exact"] >= stops - 2
