# SPDX-License-Identifier: GPL-2.0
"""What the tests of faulty counters share."""

import bisect
import contextlib
import json

import arch
import oracle


FIELDS = "model", "weight", "min_period", "error_per_entry", "error_per_million"
# A command with no home leaves a calibration in /tmp, which any later one would fall back on.
OWN_CACHE = "XDG_CACHE_HOME=$(rm -rf /tmp/ibudget-0 2>/dev/null; mktemp -d)"

# As hardware does: one too many for each visit to the kernel, which is one far branch too.
CORRECTABLE = {"overcount": 1, "exceptions": 1}
# The same with a weight that has to be measured.
EVERY_EXCEPTION = {**CORRECTABLE, "overcount": 3}
UNCORRECTABLE = {"overcount": 1, "dead_events": 3}
# For tests that would rather have something to correct, and mean something without.
IMPERFECT, IMPERFECT_MODEL = ((CORRECTABLE, "amd-far-branches") if arch.HAS_FAULTY_COUNTERS
                              else ({}, "plain"))


@contextlib.contextmanager
def faulty(guest, throttle=False, **knobs):
    """As guest.pmu(). With `throttle`, perf throttles an event as soon as it can."""
    with contextlib.ExitStack() as stack:
        if knobs:
            stack.enter_context(guest.pmu(**knobs))
        if throttle:
            stack.enter_context(guest.settings("/proc/sys/kernel", perf_event_max_sample_rate=1))
        yield


def apart(command):
    """Shell text that runs `command` with a cache of its own."""
    return f"{OWN_CACHE} {command}"


def doctor(guest, prefix="", **options):
    """The JSON report, with its checks by name and its exit status."""
    result = guest.run(apart(f"{prefix} ibudget doctor --json"), **options)
    assert result.stderr == ""
    report = json.loads(result.stdout)
    return {**report, "status": result.status,
            "checks": {check["name"]: check for check in report["checks"]}}


def calibrated(report, **changes):
    """The options that give sweep a doctor's calibration."""
    calibration = {**report["calibration"], **changes}
    return ["-C", ",".join(str(calibration[field]) for field in FIELDS)]


def true_count(name, registers):
    """How many instructions an endless program has completed, by its registers alone."""
    if name == "spin":
        return oracle.spin_count(registers)
    program = oracle.periodic(name)
    # The counter never falls, and stands still for fewer than 100 instructions.
    first = bisect.bisect_left(range(2**40), registers[arch.COUNTER],
                               key=lambda n: program.at(n)[arch.COUNTER])
    [count] = [n for n in range(first, first + 100) if not program.mismatch(n, registers)]
    return count
