# SPDX-License-Identifier: GPL-2.0
"""What the tests of faulty counters share."""

import bisect
import contextlib
import json

import pytest

import arch
import oracle
from guest import ARCH
from sweep import BOUNDED, INEXACT


PMUS = "/sys/bus/event_source/devices"
FIELDS = "model", "weight", "min_period", "error_per_entry", "error_per_million"
# A command with no home leaves a calibration in /tmp, which any later one would fall back on.
OWN_CACHE = "XDG_CACHE_HOME=$(rm -rf /tmp/ibudget-0 2>/dev/null; mktemp -d)"

# As hardware does: one too many for each return from the kernel, which is one far branch too.
CORRECTABLE = {"overcount": 1}
# The same on the way into the kernel, and with a weight that has to be measured.
EVERY_EXCEPTION = {"overcount": 3, "overcount_on_entry": 1, "exceptions": 1}
UNCORRECTABLE = {"overcount": 1, "dead_events": 3}
# For tests that would rather have something to correct, and mean something without.
IMPERFECT, IMPERFECT_MODEL = ((CORRECTABLE, "amd-far-branches") if arch.HAS_FAULTY_COUNTERS
                              else ({}, "plain"))
needs_x86_faults = pytest.mark.skipif(
    not arch.HAS_FAULTY_COUNTERS, reason="needs a fault that only the emulated x86 PMU can stage")


def on_profile(name):
    """The marks of a test that needs a counter of branches. On arm64 it waits for `make stress`."""
    if ARCH == "arm64":
        return [pytest.mark.guests("neoverse"), pytest.mark.stress]
    return [pytest.mark.guests(name)]


@contextlib.contextmanager
def faulty(guest, throttle=False, **knobs):
    """As guest.pmu(). With `throttle`, perf throttles an event as soon as it can."""
    with contextlib.ExitStack() as stack:
        if knobs:
            stack.enter_context(guest.pmu(**knobs))
        if throttle:
            stack.enter_context(guest.settings("/proc/sys/kernel", perf_event_max_sample_rate=1))
        yield


@contextlib.contextmanager
def uncorrectable(guest):
    """The calibration of that counter is not left for later tests, which its bound would fit."""
    forget = "rm -f ~/.cache/ibudget/calibration.json /tmp/ibudget-0/calibration.json"
    guest.check(forget)
    try:
        with faulty(guest, **UNCORRECTABLE):
            yield
    finally:
        guest.check(forget)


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


def disguise(scratch, cpus, pmus=None):
    """A prefix that runs a command with these CPUs in /proc, and these (type, CPUs) as Arm PMUs."""
    (scratch / "cpuinfo").write_text("".join(f"processor\t: {number}\n{fields}\n\n"
                                             for number, fields in enumerate(cpus)))
    mounts = f"mount --bind {scratch}/cpuinfo /proc/cpuinfo"
    for number, (perf_type, cores) in enumerate(pmus or []):
        (pmu := scratch / f"pmus/armv8_pmuv3_{number}").mkdir(parents=True)
        (pmu / "type").write_text(f"{perf_type}\n")
        (pmu / "cpus").write_text(f"{cores}\n")
    if pmus:
        mounts += f"; mount --bind {scratch}/pmus {PMUS}"
    return f"""unshare -m sh -c '{mounts}; "$@"' -"""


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


def registers_of(stop):
    """Those of a JSON report that an oracle can know."""
    registers = arch.state([int(stop["regs"][name], 16) for name in arch.REGISTERS])
    return {name: value for name, value in registers.items() if name not in arch.SET_AT_START}


def outcome_of(stop, true):
    """Names a stop, after checking that what it claims is so."""
    if stop.flags & BOUNDED:
        assert stop.flags & INEXACT and abs(stop.instructions - true) <= stop.error, (true, stop)
        return "bounded" if stop.instructions != true else "bounded, and right"
    if stop.flags & INEXACT:
        assert true >= stop.instructions - stop.error, (true, stop)
        return "lost"
    assert (stop.instructions, stop.error) == (true, 0), (true, stop)
    assert stop.outcome == "overshot" or (stop.outcome, true) == ("expired", stop.asked), stop
    return "exact" if stop.outcome == "expired" else "overshot"
