# SPDX-License-Identifier: GPL-2.0
"""The emulated PMU by itself, against code whose length is known. ibudget takes no part."""

import pytest

from guest import program
from selftest import FRAME_CALLS, SELFTEST, count, lateness, samples

EXEC = program("vpmu/exec")
# The NMI waits for the end of a QEMU block, and the loop that is sampled has two instructions.
BLOCK = 2
INTERRUPTS, FAR_BRANCHES = 0x2c, 0xc6

LAPS = {
    "plain": 5_000_000, "self_loop": 50_000, "self_return": 200_000, "long_block": 20_000,
    "string": 100, "data_fault": 200, "skipped_faults": 50, "breakpoint": 200,
    "system_calls": 500, "emulated": 200, "trap_flag": 100, "split_lock": 2000,
    "fetch_fault": 200, "page_crossing": 500_000, "self_modifying": 200,
}


def perf_stat(guest, *arguments):
    result = guest.run(["perf", "stat", "-x,", "-e", "instructions:u", *arguments])
    assert result.status == 0, result.stderr
    return int(result.stderr.split(",")[0])


@pytest.mark.everywhere
@pytest.mark.parametrize("workload", LAPS)
def test_count_is_exact(guest, workload):
    for weather in [], ["storm"]:
        assert count(guest, workload, LAPS[workload], *weather).excess == 0, weather


@pytest.mark.guests("6.12x2", "6.1x2")
def test_perf_stat_counts_from_exec_to_exit(guest):
    assert perf_stat(guest, EXEC, EXEC, EXEC) == 5 + 5 + 8


@pytest.mark.guests("6.12x2")
def test_per_cpu_events_count(guest):
    laps = 50_000_000
    assert 2 * laps < perf_stat(guest, "-a", SELFTEST, "count", "plain", laps) < 2.1 * laps


@pytest.mark.everywhere
@pytest.mark.parametrize("skid", [0, 1, 3000])
def test_each_event_overflows_after_its_period_and_the_skid(guest, skid):
    periods = [100_000, 100_001, 70_001, 333_333]
    with guest.pmu(skid=skid):
        rows = samples(guest, "sample", 1_025_000, *periods)
    for period, row in zip(periods, rows, strict=True):
        assert len(row) == 2_050_000 // period
        assert all(skid <= late <= skid + BLOCK for late in lateness(row, period)), row


def test_jitter_spreads_the_skid(guest):
    with guest.pmu(skid=100, jitter=1000):
        [row] = samples(guest, "sample", 5_000_000, 100_000)
    late = lateness(row, 100_000)
    assert 100 <= min(late) < 400 and 800 < max(late) <= 1100 + BLOCK


@pytest.mark.everywhere
def test_a_new_period_starts_afresh(guest):
    [row] = samples(guest, "reload", 175_000, 100_000)
    assert len(row) == 3
    assert all(0 <= late <= BLOCK for late in lateness(row, 100_000)), row


@pytest.mark.parametrize("knobs, others", [
    ({}, 1), ({"overcount_on_entry": 1}, 0), ({"overcount_on_entry": 1, "exceptions": 1}, 1)],
    ids=["return", "entry", "exceptions"])
def test_overcount_adds_for_each_trip_to_the_kernel_but_a_call(guest, knobs, others):
    extra, laps = 1_000_000, 200
    with guest.pmu(overcount=extra, **knobs):
        for workload, trips in (("fetch_fault", 1), ("emulated", others), ("breakpoint", 0),
                                ("system_calls", 0)):
            run = count(guest, workload, laps, extras=[INTERRUPTS])
            events, rest = divmod(run.excess, extra)
            # The program's own pages fault too.
            assert 0 <= events - run.extras[0] - trips * laps < 10 and rest == 0, workload


@pytest.mark.parametrize("on_entry", [0, 1])
def test_far_branches_move_with_the_overcount(guest, on_entry):
    with guest.pmu(overcount=1, overcount_on_entry=on_entry):
        run = count(guest, "data_fault", 200, extras=[FAR_BRANCHES])
    assert run.excess == run.extras[0] - FRAME_CALLS - 200 >= 200


def test_there_is_no_event_for_branches(guest):
    assert count(guest, "plain", 1000, extras=[0xd1, 0x11c4, 0x01c4]).extras == [0, 0, 0]


def test_the_tallies_follow_interrupts_traps_and_accesses(guest):
    before = guest.tallies()
    [row] = samples(guest, "sample", 500_000, 100_000)
    traps = count(guest, "trap_flag", 50).signals
    moved = {name: value - before[name] for name, value in guest.tallies().items()}
    assert (moved["nmis"], moved["traps"]) == (len(row), traps) == (10, 100)
    # A read and a new period for each overflow.
    assert moved["msr_accesses"] >= 20


def excess(guest, workload, laps, **knobs):
    with guest.pmu(**knobs):
        return count(guest, workload, laps).excess


@pytest.mark.guests("6.12x1")
def test_single_instructions_miscount(guest):
    # A fnsave that meets a page fault starts twice.
    assert excess(guest, "x87_status", 1000, x87_overcount=5) in (15_000, 15_005)
    assert excess(guest, "identify", 1000, cpuid_uncounted=1) == -1000
    assert excess(guest, "plain", 1000, x87_overcount=5, cpuid_uncounted=1) == 0


@pytest.mark.guests("6.12x1")
def test_only_a_rep_that_is_cut_into_undercounts(guest):
    # Each lap has a fault inside its rep, and may have interrupts.
    assert -1000 < excess(guest, "string", 100, rep_undercount=1) <= -100
    assert excess(guest, "data_fault", 100, rep_undercount=1) == 0


@pytest.mark.guests("6.12x1")
def test_rare_speculative_locks(guest):
    each = excess(guest, "split_lock", 1000, speclock=1)
    assert each >= 1000
    assert excess(guest, "split_lock", 1000, speclock=7, speclock_every=100) == 7 * each // 100


@pytest.mark.guests("6.12x1")
def test_strays_are_used_up(guest):
    with guest.pmu(stray=1):
        runs = [count(guest, "plain", 1000) for _ in range(2)]
    assert [run.excess for run in runs] == [1, 0]


def perf_events(guest, workload, laps):
    """The interrupts, far branches and speculative locks of a whole run, by AMD's numbers."""
    result = guest.run(["perf", "stat", "-x,", "-e", "r2c:u,rc6:u,r825:u", SELFTEST, "count",
                        workload, laps])
    return [int(line.split(",")[0]) for line in result.stderr.splitlines()]


@pytest.mark.guests("6.12x1")
def test_correction_events_count_unless_they_are_dead(guest):
    interrupts, far_branches, locks = perf_events(guest, "system_calls", 50_000)
    # Two calls a lap, and some more calls and faults as the program starts.
    assert 0 < far_branches - interrupts - 100_000 < 200 and locks == 0
    assert perf_events(guest, "plain", 10_000_000)[0] > 0
    with guest.pmu(dead_events=3, speclock=1):
        interrupts, far_branches, locks = perf_events(guest, "split_lock", 1000)
    assert (interrupts, far_branches) == (0, 0) and locks >= 1000


@pytest.mark.guests("6.12x1")
def test_a_dropped_overflow_has_no_successor(guest):
    # Only a context switch starts the counter again, and a real-time task has few. If a drop
    # reloaded it, 50 of the 100 overflows would be reported.
    with guest.pmu(drop=1):
        output = guest.check(["chrt", "-f", 1, SELFTEST, "sample", 500_000, 10_000])
    assert len(output.split()) < 10


@pytest.mark.guests("6.12x1")
def test_period_limits(guest):
    with guest.pmu(min_period=128, max_period=30_000):
        assert guest.run([SELFTEST, "sample", 1, 127]).status == 1
        [row] = samples(guest, "sample", 175_000, 100_000)
    assert len(row) == 3 and all(0 <= late <= BLOCK for late in lateness(row, 100_000)), row


@pytest.mark.guests("6.12x2")
def test_small_cores_count_nothing(guest):
    with guest.pmu(small_cores=1):
        small, big = (guest.check(["taskset", "-c", cpu, SELFTEST, "count", "plain", 100]).split()
                      for cpu in (0, 1))
    assert small[0] == "0" and big[0] == big[1]


@pytest.mark.no_pmu
def test_no_pmu_means_no_counter(guest):
    result = guest.run([SELFTEST, "count", "plain", 1])
    assert "SYS_perf_event_open" in result.stderr and result.status == 1
