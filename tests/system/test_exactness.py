# SPDX-License-Identifier: GPL-2.0
"""What would make a count wrong is found by the module itself, whatever the calibration says."""

import contextlib

import pytest

import counting
import oracle
from counters import EVERY_EXCEPTION, calibrated, doctor, faulty, true_count
from guest import NOBODY, program
from sweep import BOUNDED, INEXACT, STEP, margin, parse_stop, sweep

pytestmark = pytest.mark.guests("6.12x1")

FLAGS = INEXACT | BOUNDED
WEIGHT = EVERY_EXCEPTION["overcount"]
NEVER = 10**12
# So rare that no calibration and no test ever meets one.
RARE_LOCKS = {"speclock": 5, "speclock_every": 2**31}


def stops_of(guest, name, plan, *options):
    [launch] = sweep(guest, name, [plan], ["-k", *options], timeout=120)
    return launch.stops


@contextlib.contextmanager
def far_branches(guest):
    """Gives sweep's options for a counter that only a far-branch model corrects."""
    with faulty(guest, **EVERY_EXCEPTION):
        report = doctor(guest)
        assert report["model"] == "amd-far-branches"
        yield [*calibrated(report), *margin(report["margin"])]


@pytest.mark.parametrize("name, doubtful", [("far_once", 4), ("overflow_trap", 1)])
def test_far_transfers_are_in_the_error_one_for_one(guest, name, doubtful):
    [stepped] = stops_of(guest, name, [NEVER], *STEP)
    with far_branches(guest) as options:
        [end] = stops_of(guest, name, [NEVER], *options)
    assert (stepped.outcome, stepped.flags & FLAGS) == ("exited", 0)
    assert (end.outcome, end.steps, end.flags & FLAGS) == ("exited", 0, FLAGS)
    assert end.error == doubtful * WEIGHT == stepped.instructions - end.instructions


def test_far_transfers_make_the_commands_inexact(guest):
    with far_branches(guest):
        stat = guest.run(["ibudget", "stat", "--strict", "--", program("far_once")])
        report = counting.report(guest, "stat", "--", program("far_once"))
        after = guest.run(["ibudget", "--after", "100k", "--strict", "--", program("far_lap")])
    assert (report["exact"], report["error"]) == (False, 4 * WEIGHT)
    assert stat.status == after.status == 125
    assert "may have miscounted" in after.stderr


def test_far_jumps_alone_still_spend_a_budget(guest):
    with far_branches(guest) as options:
        [stop] = stops_of(guest, "far_self", [100_000], *options)
    assert stop.flags & FLAGS == FLAGS and stop.steps < 50_000


def test_far_branches_that_nothing_has_seen_give_the_right_count_and_a_small_error(guest):
    with far_branches(guest) as options:
        [end] = stops_of(guest, "emulated_laps", [NEVER], *options)
    assert (end.instructions, end.steps) == (1 + 100 * 4 + 3, 0)
    assert end.flags & FLAGS == FLAGS and 0 < end.error <= 100 * WEIGHT


@pytest.mark.guests("6.12x2", "6.1x1")
def test_far_branches_leave_a_real_program_exact(guest, scale):
    true = counting.report(guest, "stat", "--", *counting.GZIP)["instructions"]
    # A sampling profiler adds NMIs that are not the module's.
    profiled = "perf record -q -o /tmp/profile -a -e instructions:u -c 50000 --".split()
    with far_branches(guest):
        for _ in range(scale(2, 100)):
            report = counting.report(guest, "stat", "--", *counting.GZIP)
            assert (report["instructions"], report["exact"]) == (true, True)
        if guest.cpus > 1:
            guest.check([*profiled, "ibudget", "stat", "--strict", "--", *counting.GZIP])


def test_speclockmap_is_found_for_any_user_and_leaves_only_stepping_exact(guest):
    options = calibrated(doctor(guest))
    with faulty(guest, **RARE_LOCKS):
        stepped, counted = stops_of(guest, "locked", [100, 200_000], *options)
        with guest.settings("/proc/sys/kernel", perf_event_paranoid=3):
            guest.check("chmod 666 /dev/ibudget")
            try:
                line = guest.check([program("sweep"), "-k", *options, program("locked")],
                                   stdin="200000\n", user=NOBODY).split()
            finally:
                guest.check("chmod 660 /dev/ibudget")
    assert (stepped.steps, stepped.flags & FLAGS) == (100, 0)
    assert counted.flags & FLAGS == int(line[3], 16) & FLAGS == FLAGS
    assert counted.error >= counted.instructions - counted.steps > 100_000


def test_speclockmap_has_a_bound_that_holds_whatever_the_calibration(guest):
    options = calibrated(doctor(guest))
    with faulty(guest, speclock=200):
        [stop] = stops_of(guest, "locked", [1_000_000], *options)
    assert stop.flags & FLAGS == FLAGS
    assert 800_000 < stop.instructions - true_count("locked", stop.registers) <= stop.error


@contextlib.contextmanager
def loaded_with(guest, parameter):
    reload = 'until rmmod ibudget; do sleep 0.1; done; insmod "$IBUDGET_MODULES/ibudget.ko" '
    guest.check(reload + parameter)
    try:
        yield
    finally:
        guest.check(reload)


def exact_on(guest, options, *cpus):
    lines = [guest.check(["taskset", "-c", cpu, program("sweep"), "-k", *options,
                          program("locked")], stdin="200000\n").split() for cpu in cpus]
    return [not int(line[3], 16) & INEXACT for line in lines]


def as_if_exact(guest):
    """Sweep's options, with no error but what the module finds."""
    return calibrated(doctor(guest), error_per_entry=0, error_per_million=0)


# The module writes the bit only on a Zen.
@pytest.mark.stress
@pytest.mark.guests("zen-speclockmap", "zen-speclockmapx2")
def test_speclockmap_is_disabled_by_the_parameter_until_the_unload(guest):
    options, cpus = as_if_exact(guest), range(guest.cpus)
    with loaded_with(guest, "disable_speclockmap=1"):
        assert all(exact_on(guest, options, *cpus))
        if guest.cpus > 1:
            guest.check("cd /sys/devices/system/cpu/cpu1 && echo 0 >online && echo 1 >online")
            assert exact_on(guest, options, 1) == [True]
            # The probe decides, and on each CPU that the thread comes to.
            with faulty(guest, speclock_stuck=2):
                assert exact_on(guest, options, 0, 1) == [True, False]
                stops = stops_of(guest, "locked", [1000, 100_000_000], *options, "-n", "migration")
                assert stops[-1].flags & INEXACT
    assert not any(exact_on(guest, options, *cpus))


@pytest.mark.stress
@pytest.mark.guests("zen-speclockmap")
def test_speclockmap_is_disabled_again_after_a_suspend(guest):
    options = as_if_exact(guest)
    with loaded_with(guest, "disable_speclockmap=1"):
        # This goes as far as freezing every task, and turns back.
        guest.check("echo 0 >/sys/module/suspend/parameters/pm_test_delay && cd /sys/power && "
                    "echo freezer >pm_test && echo freeze >state && echo none >pm_test")
        assert exact_on(guest, options, 0) == [True]
    assert exact_on(guest, options, 0) == [False]


@pytest.mark.guests("6.12x1", "6.1x1")
def test_an_overflow_that_never_comes_is_an_overshoot_with_its_true_count(guest):
    options = calibrated(doctor(guest))
    skid = 2_000_000_000
    with faulty(guest, skid=skid):
        # A real-time thread is not rescued by a context switch.
        lines = guest.check(["chrt", "-f", 1, program("sweep"), "-k", *options, program("spin")],
                            stdin="100000\n").splitlines()
    stop = parse_stop("spin", [int(word, 16) for word in lines[0].split()[1:]])
    assert (stop.outcome, stop.flags & FLAGS) == ("overshot", 0)
    assert stop.instructions == true_count("spin", stop.registers) < skid / 20


def test_the_handler_of_an_aborted_rseq_is_stepped_like_any_code(guest):
    # The hold in front of the sequence's only instruction aborts it.
    inside, behind = stops_of(guest, "rseq_abort", [10, 11], *STEP)
    labels = oracle.listing("rseq_abort").labels
    assert inside.pc in (labels["waiting"], labels["aborted"])
    assert (behind.outcome, behind.pc) == ("expired", labels["stored"])
    assert behind.registers["rcx"] == 0
