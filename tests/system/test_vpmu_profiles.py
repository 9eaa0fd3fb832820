# SPDX-License-Identifier: GPL-2.0
"""Each profile is the CPU that docs/develop/guest.md says, and each of its faults does occur.

Where a fault is drawn at random, its bounds are some five standard deviations from the mean.
"""

import collections
import re
import statistics

import pytest

from guest import ARCH, CONFIGURATIONS, PROFILES
from selftest import FRAME_CALLS, SELFTEST, count, lateness, samples, skids

Cpu = collections.namedtuple("Cpu", "identity branches far_branches")
INTEL, AMD = "GenuineIntel 6", "AuthenticAMD 25 1"
SAPPHIRE_RAPIDS, ZEN = Cpu(f"{INTEL} 143", 0x11c4, 0x40c4), Cpu(AMD, 0xd1, 0xc6)
NEOVERSE = Cpu("0x41 0xd0c", 0x21, None)
CPUS = {
    "intel": SAPPHIRE_RAPIDS, "debug-intel": SAPPHIRE_RAPIDS, "debug-intelx2": SAPPHIRE_RAPIDS,
    "intel-fred": SAPPHIRE_RAPIDS, "intel-haswell": Cpu(f"{INTEL} 60", 0x01c4, 0x40c4),
    "intel-hybrid": SAPPHIRE_RAPIDS._replace(identity=f"{INTEL} 151"),
    "zen": ZEN, "zen-speclockmap": ZEN, "cloud-amd": ZEN,
    "cloud": SAPPHIRE_RAPIDS, "cloud-cpuid": SAPPHIRE_RAPIDS, "cloud-no-pmu": SAPPHIRE_RAPIDS,
    "neoverse": NEOVERSE, "neoverse-faults": NEOVERSE, "neoverse-svc": NEOVERSE,
    "neoverse-little": NEOVERSE._replace(identity="0x41 0xd05"),
}
INTEL_INTERRUPTS, SPECULATIVE_LOCKS = 0x01cb, 0x0825

LAPS = {"plain": 1_000_000, "every_branch": 20_000, "self_return": 50_000, "long_block": 2000,
        "data_fault": 100, "skipped_faults": 30, "system_calls": 200, "emulated": 100,
        "fetch_fault": 100}
if ARCH == "x86_64":
    LAPS |= {"self_loop": 10_000, "string": 30, "breakpoint": 50, "trap_flag": 30}
# In each lap, beside those that return from a handler. x86 takes an int3 for one.
CALLS = {"data_fault": 1, "skipped_faults": 4, "system_calls": 2, "fetch_fault": 1, "string": 1,
         "breakpoint": 1}

stress = pytest.mark.stress


def only_in(*names):
    """As the mark `guests`, but the test does not exist on an architecture that has none."""
    def mark(test):
        test.__test__ = any(name in CONFIGURATIONS for name in names)
        return pytest.mark.guests(*names)(test)
    return mark


def branches_of(guest):
    return CPUS[guest.name].branches


def error(guest, workload, laps):
    """What is left of the excess of instructions once x86's far branches have explained theirs."""
    far_branches = CPUS[guest.name].far_branches
    if not far_branches:
        return count(guest, workload, laps).excess
    run = count(guest, workload, laps, extras=[far_branches])
    return run.excess - run.extras[0] + FRAME_CALLS + laps * CALLS.get(workload, 0) + run.signals


def has_hypervisor(guest):
    return "hypervisor" in guest.check(["cat", "/proc/cpuinfo"]).split()


@only_in("debugx1", "nopmu")
def test_a_plain_guest_admits_to_no_hypervisor(guest):
    assert not has_hypervisor(guest)


@stress
@only_in(*PROFILES)
def test_identity(guest):
    first_cpu = guest.check(["cat", "/proc/cpuinfo"]).split("\n\n")[0]
    fields = re.findall(r"^(?:vendor_id|cpu family|model|CPU implementer|CPU part)\s*: (.*)",
                        first_cpu, re.M)
    assert " ".join(fields) == CPUS[guest.name].identity
    assert has_hypervisor(guest) == guest.name.startswith("cloud")
    assert ("erms" in first_cpu.split()) == CPUS[guest.name].identity.startswith(INTEL)
    assert guest.run([SELFTEST, "count", "plain", 1]).status == (guest.name == "cloud-no-pmu")


@only_in("intel", "zen", "neoverse")
def test_branches_are_exact_and_instructions_explained(guest):
    for workload, laps in LAPS.items():
        assert count(guest, workload, laps, branches=branches_of(guest)).excess == 0, workload
        assert error(guest, workload, laps) == 0, workload


@stress
@only_in("intel", "intel-haswell", "zen", "neoverse", "debug-intelx2")
def test_branches_are_exact_in_a_storm(guest):
    runs = {workload: count(guest, workload, 5 * laps, "storm", branches=branches_of(guest))
            for workload, laps in LAPS.items()}
    assert [workload for workload, run in runs.items() if run.excess] == []
    assert sum(run.signals for run in runs.values()) > 0


@only_in("intel", "neoverse")
def test_two_events_overflow_side_by_side(guest):
    # A context switch would lose an overflow that is on its way.
    instructions, branches = samples(guest, "sample", 1_025_000, 170_000,
                                     f"100000:{branches_of(guest)}", prefix=["chrt", "-f", 1])
    assert (len(instructions), len(branches)) == (12, 10)
    assert all(0 <= late <= 1000 for late in lateness(branches, 100_000))
    assert all(0 <= late <= 2002 for late in lateness(instructions, 170_000))


@only_in("intel", "zen", "neoverse")
def test_the_body_of_the_skid_is_even(guest):
    least, most = {"intel": (5, 125), "zen": (20, 400), "neoverse": (20, 1000)}[guest.name]
    late = [skid.interrupt for skid in skids(guest, "plain", 1000, branches_of(guest))]
    tail = [skid for skid in late if skid > most]
    assert len(tail) <= (35 if guest.name == "zen" else 0)
    for share, quartile in zip((0.25, 0.5, 0.75), statistics.quantiles(late)):
        assert abs((quartile - least) / (most - least) - share) < 0.1


@stress
@only_in("zen")
def test_zen_has_two_tails_and_loses_interrupts(guest):
    overflows = 200_000
    late = [skid.interrupt for skid in skids(guest, "plain", overflows, ZEN.branches)]
    assert 1600 < sum(skid > 400 for skid in late) < 2300
    assert 0 < sum(skid > 10_000 for skid in late) < 50 and max(late) <= 60_000
    # The watchdog's counter is the second.
    assert 120 < overflows - len(late) < 280
    with guest.settings("/proc/sys/kernel", nmi_watchdog=0), guest.pmu(drop=2):
        assert len(skids(guest, "plain", 100, ZEN.branches)) == 100
        assert len(skids(guest, "plain", 100, ZEN.branches, [ZEN.far_branches])) < 90


@stress
@only_in("intel", "neoverse")
def test_no_interrupt_is_lost(guest):
    assert len(skids(guest, "plain", 10_000, branches_of(guest))) == 10_000


@stress
@only_in("cloud")
def test_a_cloud_loses_interrupts_and_throttles_early(guest):
    with guest.pmu(freeze=0):
        assert any(len(skids(guest, "plain", 10_000, branches_of(guest))) < 10_000
                   for _ in range(20))
    assert guest.check("cat /proc/sys/kernel/perf_event_max_sample_rate") == "250\n"


@only_in("intel")
def test_an_overflow_arrives_with_no_conditional_branch(guest):
    late = [skid.interrupt for skid in skids(guest, "jumps", 200)]
    assert len(late) == 200 and 400 < max(late) <= 501


@stress
@only_in("intel", "zen", "neoverse", "debug-intel")
def test_an_interrupt_lands_all_over_the_kernel(guest):
    places = {skid.pc for skid in skids(guest, "system_calls", 400)}
    assert sum(pc >= 2**63 for pc in places) > 10


@stress
@only_in("neoverse")
def test_the_work_of_an_interrupt_comes_after_the_return(guest):
    def longest_wait():
        return max(skid.signal for skid in skids(guest, "plain", 300, NEOVERSE.branches))

    with guest.pmu(ipi_delay=0):
        prompt = longest_wait()
    assert prompt < 20 and 100 < longest_wait() <= 500 + prompt


@stress
@only_in("zen", "neoverse")
def test_linuxs_own_driver_runs_the_counters(guest):
    assert {"zen": "AMD PMU driver", "neoverse": "armv8_pmuv3"}[guest.name] in guest.check("dmesg")


@stress
@only_in("zen")
def test_the_watchdog_has_one_of_zens_six_counters(guest):
    def fit(events):
        group = ",".join(["instructions:u"] * events)
        return guest.run(["perf", "stat", "-x,", "-e", f"{{{group}}}", "true"]).stderr[0].isdigit()

    assert fit(5) and not fit(6)
    with guest.settings("/proc/sys/kernel", nmi_watchdog=0):
        assert fit(6) and not fit(7)


@stress
@only_in("intel")
def test_watchdog_nmis_come_with_no_overflow(guest):
    before = guest.tallies()["nmis"]
    assert error(guest, "plain", 250_000_000) == 0
    assert 15 < guest.tallies()["nmis"] - before < 95


@stress
@only_in("intel", "cloud")
def test_the_event_for_interrupts_is_of_no_use(guest):
    def difference():
        with guest.pmu(watchdog=100_000, freeze=0):
            return count(guest, "plain", 20_000_000, extras=[INTEL_INTERRUPTS])

    runs = [difference() for _ in range(10)]
    if guest.name == "cloud":
        assert all(run.extras == [0] for run in runs)
    else:
        errors = {run.excess - run.extras[0] for run in runs}
        assert len(errors) > 2 and max(map(abs, errors)) < 40


@stress
@only_in("intel-haswell")
def test_haswell_drops_half_its_interrupted_reps_and_refuses_short_periods(guest):
    assert -650 < error(guest, "string", 1000) < -400
    assert [guest.run([SELFTEST, "sample", 1, period]).status for period in (31, 32)] == [1, 0]


@stress
@only_in("intel", "intel-fred")
def test_a_stepped_call_traps_at_once_only_under_fred(guest):
    """In each lap the popf behind the call traps too."""
    traps = count(guest, "stepped_call", 100).signals
    assert traps == (200 if guest.name == "intel-fred" else 100)


@stress
@only_in("intel-hybrid")
def test_only_the_big_core_counts(guest):
    assert guest.check("cat /sys/bus/event_source/devices/cpu_core/cpus") == "0\n"
    big, small = (count(guest, "plain", 1000, branches=branches_of(guest),
                        prefix=["taskset", "-c", cpu]).excess for cpu in (0, 1))
    assert (big, small) == (0, -1000)


@stress
@only_in("zen", "zen-speclockmap", "cloud-amd")
def test_speculative_locks_and_x87(guest):
    laps, is_fixed = 5_000_000, guest.name == "zen"
    with guest.pmu(freeze=0, unseen_exits=0):
        run = count(guest, "locks", laps, branches=ZEN.branches, extras=[SPECULATIVE_LOCKS])
        instructions = error(guest, "locks", laps)
        # A fnsave that meets a page fault starts twice.
        assert error(guest, "x87_status", 1000) in (3000, 3001)
    if is_fixed:
        assert (run.extras, run.excess, instructions) == ([0], 0, 0)
    else:
        # The first lock starts again after each of its two page faults.
        assert run.extras == [2 * laps + 2]
        # About 100 rollbacks, of 10.5 instructions and a quarter as many branches.
        assert 110 < run.excess < 450 and 470 < instructions < 1750


@stress
@only_in("cloud", "cloud-amd")
def test_a_hypervisor_miscounts(guest):
    least, most = (50, 160) if guest.name == "cloud-amd" else (0, 0)
    with guest.pmu(freeze=0):
        assert least <= error(guest, "plain", 50_000_000) <= most
        with guest.pmu(unseen_exits=0):
            assert error(guest, "identify", 1000) == -1000


@stress
@only_in("cloud")
def test_the_counter_freezes_unannounced(guest):
    """A freeze misses 500,000 of this loop's branches, and two runs in five have one."""
    runs = (count(guest, "plain", 50_000_000, branches=branches_of(guest)) for _ in range(60))
    assert any(-506_000 < run.excess <= -500_000 for run in runs)


@stress
@only_in("cloud", "cloud-cpuid")
def test_no_trap_follows_cpuid(guest):
    with guest.pmu(freeze=0):
        run = count(guest, "stepped_cpuid", 100, branches=branches_of(guest))
    assert (run.signals, run.excess) == (100 if guest.name == "cloud-cpuid" else 200, 0)


@stress
@only_in("neoverse-faults", "neoverse-svc")
def test_arm_cores_differ_in_what_an_exception_counts(guest):
    laps = 100
    errors = [error(guest, workload, laps) for workload in ("emulated", "system_calls")]
    assert errors == {"neoverse-faults": [laps, 0],
                      "neoverse-svc": [-FRAME_CALLS, -FRAME_CALLS - 2 * laps]}[guest.name]
    assert count(guest, "skipped_faults", laps, branches=NEOVERSE.branches).excess == 0


@stress
@only_in("neoverse-little")
def test_a_little_core_overcounts_now_and_then(guest):
    for event in None, NEOVERSE.branches:
        assert 50 < count(guest, "system_calls", 5000, branches=event).excess < 160
