# SPDX-License-Identifier: GPL-2.0
"""The main job: `ibudget --after N -- gzip FILE` on the counter stops where stepping does.

One pass of the step engine gives the registers for every N. The ptrace stepper checks its start.
"""

import json
import random

import pytest

import arch
import oracle
from counters import EVERY_EXCEPTION, doctor, faulty
from guest import program
from sweep import parse_launches, text_of

# With a second CPU, cpuid would tell the C library which one it is on.
pytestmark = pytest.mark.guests("6.12x1")
HOME = "/tmp/gzip"
# Every run has this environment, since its size moves the stack.
FRESH = f"rm -f {HOME}/file.gz; env -i XDG_CACHE_HOME={HOME}/cache"
GZIP = f"/bin/gzip {HOME}/file"
# The counter has most of the way, even to the least count.
LONGEST_MARGIN, LEAST = 5000, 20_000
# A flag that follows the time is the same in two runs half of the time.
MOST_RUNS = 24
COUNTERS = {"plain": {}, "amd-far-branches": EVERY_EXCEPTION}


@pytest.fixture
def counts(scale):
    rng, top = random.Random(1), scale(400_000, 10**7)
    return sorted({50_000, *rng.sample(range(LEAST, top + 1), scale(4, 100))})


@pytest.fixture(autouse=True)
def input_file(guest):
    """It is read once here, so that no run finds a different time of access."""
    guest.check(f"""test -e {HOME}/file || {{ mkdir -p {HOME} && cat LICENSES/* >{HOME}/once &&
                    for i in $(seq 10); do cat {HOME}/once; done >{HOME}/file &&
                    sleep 0.1 && cksum {HOME}/file; }}""")


def step_through(guest, counts):
    """The registers at each count, from one run."""
    output = guest.check(f"{FRESH} {program('sweep')} -s -p -k {GZIP}",
                         stdin=text_of([[0, *counts]]), timeout=3600)
    [launch] = parse_launches(None, output)
    assert [(stop.outcome, stop.instructions) for stop in launch.stops[1:]] == [
        ("expired", count) for count in counts]
    return {stop.instructions: stop.registers for stop in launch.stops[1:]}


@pytest.fixture(scope="module")
def passes():
    """Stepping is the slow part, so a guest does it once for all the counters."""
    return {}


def stop_on_the_counter(guest, count, options):
    result = guest.run(f'tool=$(command -v ibudget); {FRESH} "$tool" --after {count} --json '
                       f"{options} -- {GZIP}")
    assert result.status == 133, result.stderr
    report = json.loads(result.stderr.splitlines()[-1])
    assert report.items() >= {"outcome": "expired", "instructions": count, "exact": True,
                              "engine": "pmu"}.items()
    assert report["steps"] < count / 2
    return arch.state([int(report["regs"][name], 16) for name in arch.REGISTERS])


def assert_same(found, expected, step_again):
    """A register may differ only if it does between stepped runs too, as a pid or a time will.

    Those runs come last, so a clock that has moved on since the first has moved for them as well.
    """
    def faults():
        return {count: text for count, registers in steady.items()
                if (text := oracle.differences(registers, found[count]))}

    steady = dict(expected)
    for _ in range(MOST_RUNS):
        if not faults():
            break
        for count, registers in step_again(list(faults())).items():
            steady[count] = dict(steady[count].items() & registers.items())
            assert steady[count].keys() >= {arch.PC, arch.SP}
    assert not faults()
    print(len(expected), "stops; not compared:",
          {count: sorted(names) for count in expected
           if (names := expected[count].keys() - steady[count].keys())})


@pytest.mark.parametrize("model", COUNTERS)
def test_the_counter_stops_with_the_registers_of_stepping(guest, counts, passes, model):
    if guest not in passes:
        passes[guest] = step_through(guest, counts)
    guest.check(["rm", "-rf", f"{HOME}/cache"])
    with faulty(guest, **COUNTERS[model]):
        report = doctor(guest)
        assert report["model"] == model
        # Arm's default margin is so long that the smaller counts would be stepped.
        options = "" if report["margin"] <= LONGEST_MARGIN else f"--margin {LONGEST_MARGIN}"
        found = {count: stop_on_the_counter(guest, count, options) for count in counts}
    assert_same(found, passes[guest], lambda doubtful: step_through(guest, doubtful))


def test_stepping_gives_the_registers_of_the_ptrace_stepper(guest, scale):
    """The stepper leaves the kernel's random bytes as they are, so its runs differ in those too."""
    counts = scale(range(7, 3000, 7), range(25, 100_001, 25))

    def by_ptrace(counts):
        text = guest.check(f"{FRESH} {program('stepper')} -p -n {counts[-1] + 1} {GZIP}",
                           timeout=3600)
        states = oracle.parse(text).states
        return {count: states[count] for count in counts}

    expected = by_ptrace(counts)
    assert_same(step_through(guest, counts), expected, by_ptrace)
