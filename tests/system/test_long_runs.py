# SPDX-License-Identifier: GPL-2.0
"""Seeded random N through endless programs whose registers are known for every N."""

import itertools
import random
import statistics

import pytest

import arch
import oracle
from sweep import PMU, STEP, judge, margin, sweep

pytestmark = pytest.mark.everywhere
# Past the set-up of both programs.
START = 20


@pytest.fixture
def draw(request):
    """draw(count, top): that many N up to `top`, spread over all magnitudes, seeded by the test."""
    rng = random.Random(request.node.name)
    return lambda count, top: [int(START * (top / START) ** rng.random()) for _ in range(count)]


def run(guest, name, plans, options, late=0):
    launches = sweep(guest, name, plans, ["-k", *options], timeout=900)
    judge(launches, oracle.Spin if name == "spin" else oracle.periodic(name), late=late)
    ends = [launch.stops[-1] for launch in launches]
    mostly_stepped = 2 * sum(end.steps for end in ends) > sum(end.instructions for end in ends)
    assert mostly_stepped == ("-s" in options)
    return [stop for launch in launches for stop in launch.stops]


def singly(counts):
    return [[count] for count in counts]


def in_turns(lengths):
    return [[START, *itertools.accumulate(lengths, initial=START + 1)]]


def test_random_n_to_1e8(guest, draw, scale):
    run(guest, "spin", singly([10**8, *draw(scale(15, 300), 10**8)]), PMU)


def test_random_n_among_calls_and_faults(guest, draw, scale):
    run(guest, "churn", singly(draw(scale(15, 300), scale(10**7, 10**8))), PMU)


def test_random_turns(guest, draw, scale):
    run(guest, "churn", in_turns(draw(scale(300, 10000), 10**5)), margin(100))


def test_step_engine_to_1e6(guest, draw, scale):
    top = 10**6 if guest.name == "6.12x1" else scale(10**5, 10**6)
    run(guest, "churn", [[*sorted(draw(scale(50, 1000), top)), top]], STEP)


@pytest.mark.no_pmu
def test_step_engine_to_1e5_with_no_counter(guest, draw, scale):
    run(guest, "churn", [[*sorted(draw(scale(50, 1000), 10**5)), 10**5]], STEP)


@pytest.mark.no_pmu
@pytest.mark.parametrize("noise", ["migration", "signals", "stops"])
def test_noise_from_another_cpu_with_no_counter(guest, draw, scale, noise):
    stops = run(guest, "spin", in_turns(draw(scale(50, 3000), 3000)), ["-n", noise, *STEP])
    assert (stops[-1].registers[arch.SIGNAL_COUNTER] > 10) == (noise == "signals")


@pytest.mark.guests("6.12x1")
def test_n_above_32_bits(guest, draw):
    run(guest, "spin", singly([2**32 + draw(1, 10**6)[0]]), PMU)


@pytest.mark.stress
@pytest.mark.guests("6.1x1")
def test_n_above_32_bits_on_the_oldest_kernel(guest, draw):
    test_n_above_32_bits(guest, draw)


@pytest.mark.parametrize("skid", [1, 37, 200])
def test_skid_within_the_margin(guest, draw, scale, skid):
    with guest.pmu(skid=skid):
        stops = run(guest, "churn", in_turns(draw(scale(60, 2000), 10**5)),
                    margin(200 + arch.BLOCK))
    assert max(stop.skid for stop in stops) >= skid


def test_skid_beyond_the_margin_is_reported_with_the_true_count(guest, draw, scale):
    lengths = [2000 + length for length in draw(scale(40, 1000), 10**5)]
    with guest.pmu(skid=500):
        stops = run(guest, "churn", [list(itertools.accumulate(lengths))], margin(100),
                    late=400 + arch.BLOCK)
    # The tail is one step more than the margin. A context switch cuts the odd skid short.
    assert statistics.median(stop.instructions - stop.asked for stop in stops) >= 500 - 101


NOISY = {"pmu": (margin(300), 3 * 10**6), "step": (STEP, 3000)}


@pytest.fixture
def noisy_turns(guest, scale):
    """On the debug kernel, noise at this rate leaves the program a small part of the time."""
    return scale(100, 3000) // (4 if guest.name in ("debug", "kcsan") else 1)


@pytest.mark.guests("6.12x2", "6.1x2", "debug")
@pytest.mark.parametrize("engine", NOISY)
def test_migration_between_cpus(guest, draw, noisy_turns, engine):
    options, top = NOISY[engine]
    run(guest, "churn", in_turns(draw(noisy_turns, top)), ["-n", "migration", *options])


@pytest.mark.guests("6.12x2", "6.1x2", "debug")
def test_migration_to_a_cpu_with_no_free_counter_is_stepped(guest, draw, scale):
    lengths = [10**6 + length for length in draw(scale(20, 300), 10**6)]
    options = ["-c", "-n", "migration", *margin(arch.BLOCK)]
    last = run(guest, "spin", in_turns(lengths), options)[-1]
    # More steps than the tails account for, and yet most of the way at full speed.
    assert 2 * arch.BLOCK * len(lengths) < last.steps < last.instructions / 2


@pytest.mark.parametrize("engine", NOISY)
def test_a_storm_of_signals(guest, draw, scale, engine):
    options, top = NOISY[engine]
    stops = run(guest, "spin", in_turns(draw(scale(150, 3000), top)), ["-n", "signals", *options])
    assert stops[-1].registers[arch.SIGNAL_COUNTER] > 10


@pytest.mark.parametrize("engine", NOISY)
def test_a_storm_of_stops_and_continues(guest, draw, noisy_turns, engine):
    options, top = NOISY[engine]
    run(guest, "churn", in_turns(draw(noisy_turns, top)), ["-n", "stops", *options])
