# SPDX-License-Identifier: GPL-2.0
"""ibudget doctor finds each fault that is put in its way."""

import contextlib

import pytest

import arch
from cli import ONE_GUEST
from counters import (CORRECTABLE, IMPERFECT, IMPERFECT_MODEL, UNCORRECTABLE, apart, disguise,
                      doctor, faulty)
from guest import NOBODY, program
from library import anyone_may

one_guest = pytest.mark.guests(ONE_GUEST)


def x86(vendor, family, model):
    return f"vendor_id\t: {vendor}\ncpu family\t: {family}\nmodel\t\t: {model}"


def arm(implementer, part):
    return f"CPU implementer\t: {implementer:#x}\nCPU part\t: {part:#05x}"


SKYLAKE = x86("GenuineIntel", 6, 94)


def troubles(report):
    """The checks that did not pass. Each says what to do."""
    found = {name: check["status"] for name, check in report["checks"].items() if not check["ok"]}
    assert all(report["checks"][name]["remedy"] for name in found if found[name] != "skipped")
    return found


def summary(report):
    return report["status"], report["ok"], report["exact"], report["model"]


@pytest.mark.guests(ONE_GUEST, "6.1x1")
def test_a_sound_machine(guest):
    with guest.pmu(skid=arch.SMALL_SKID):
        report = doctor(guest)
    assert summary(report) == (0, True, True, "plain") and troubles(report) == {}
    assert set(report["checks"]) >= {"module", "device", "pmu", "hypervisor", "hybrid", "stop",
                                     "nmi_watchdog", "speclockmap", "calibration"}
    assert set(report["errors"]["plain"].values()) == {0}
    assert report["margin"] > 2 * report["skid"] > 0
    assert report["cpu"]["family"] in ("QEMU", "Arm Cortex")


@one_guest
def test_an_uncorrectable_counter_in_words(guest):
    with faulty(guest, **UNCORRECTABLE):
        text = guest.check(apart("ibudget doctor"))
    assert "\nwarning  calibration    no model is exact" in text
    assert "-> results carry a bound; --engine step" in text
    assert "\nmodel plain errs by" in text and "on page faults" in text


@contextlib.contextmanager
def no_module(guest):
    guest.check("until rmmod ibudget; do sleep 0.1; done")
    try:
        yield
    finally:
        guest.check('insmod "$IBUDGET_MODULES/ibudget.ko"')


@one_guest
def test_speclockmap(guest):
    # Too rare for any workload to meet.
    with faulty(guest, speclock=1, speclock_every=10**9):
        with anyone_may(guest):
            reports = [doctor(guest), doctor(guest, user=NOBODY)]
        with no_module(guest):
            alone = doctor(guest)
    for report in reports:
        assert summary(report) == (0, True, False, "plain")
        assert troubles(report) == dict.fromkeys(["speclockmap", "calibration", "stop"], "warning")
        assert "disable_speclockmap=1" in report["checks"]["speclockmap"]["remedy"]
    assert not alone["exact"] and troubles(alone)["speclockmap"] == "warning"


@one_guest
@pytest.mark.parametrize("knob, workloads", [
    ("rep_undercount", {"an interrupted rep", "a rep that faults"}),
    ("x87_overcount", {"x87 resets"}),
    ("cpuid_uncounted", {"cpuid"}),
])
def test_a_miscount_of_one_instruction_is_named_and_the_model_kept(guest, knob, workloads):
    with faulty(guest, **CORRECTABLE, **{knob: 1}):
        report = doctor(guest)
    # Only the resets can be looked for in a program, and the doctor's own loop has none.
    assert summary(report) == (0, True, knob == "x87_overcount", "amd-far-branches")
    errors = report["errors"]["amd-far-branches"]
    # The kernel's own tick may cut into the short reps, which this counter then truly undercounts.
    if knob == "rep_undercount":
        assert errors.pop("rep") <= 0
    assert {name for name in errors if errors[name]} == workloads
    assert all(name in report["checks"]["calibration"]["detail"] for name in workloads)
    # The module's own interrupts were met too.
    assert report["errors"]["plain"]["stops"] > 0


@pytest.mark.stress
@one_guest
def test_sandy_bridge_always_has_a_bound(guest, scratch):
    report = doctor(guest, disguise(scratch, [x86("GenuineIntel", 6, 42)]))
    assert set(report["errors"]["plain"].values()) == {0}
    assert not report["exact"] and report["calibration"]["error_per_entry"] > 0


@one_guest
def test_a_miscount_that_comes_once_is_a_stray(guest):
    with faulty(guest, stray=1):
        report = doctor(guest)
    assert summary(report) == (0, True, True, "plain")
    assert sum(report["errors"]["plain"].values()) == 1
    assert "no repeat has shown again" in report["checks"]["calibration"]["detail"]


@one_guest
def test_a_miscount_that_is_rare_is_no_stray(guest, scratch):
    """Three rounds have 12,000 locks, and meet one error. Only AMD is asked about SpecLockMap."""
    skylake = disguise(scratch, [SKYLAKE])
    with no_module(guest), faulty(guest, speclock=1, speclock_every=12_000):
        report = doctor(guest, f"taskset -c 0 {skylake}")
    assert (report["exact"], report["checks"]["speclockmap"]["ok"]) == (False, True)
    assert report["errors"]["plain"]["locked instructions"] == 1
    assert report["calibration"]["error_per_million"] >= 10**6 / 12_000


@pytest.mark.guests("6.12x2")
def test_counters_that_are_taken_or_on_other_cores(guest):
    assert troubles(doctor(guest, program("crowd"))) == {"calibration": "warning"}
    with faulty(guest, small_cores=1):
        assert troubles(doctor(guest, "taskset -c 0"))["hybrid"] == "warning"


@one_guest
def test_the_counter_is_checked_with_no_module(guest):
    with no_module(guest), faulty(guest, **IMPERFECT):
        report = doctor(guest)
    assert summary(report) == (1, False, True, IMPERFECT_MODEL)
    assert troubles(report) == {"module": "failed", "device": "skipped", "stop": "skipped"}


@one_guest
def test_a_user_with_no_rights(guest):
    report = doctor(guest, user=NOBODY)
    assert summary(report) == (1, False, False, None)
    assert troubles(report)["device"] == "failed"
    assert "perf_event_paranoid" in report["checks"]["pmu"]["remedy"]


@pytest.mark.no_pmu
def test_with_no_counter_a_stepped_stop_is_exact(guest):
    report = doctor(guest)
    assert summary(report) == (0, True, True, None)
    assert troubles(report) == {"pmu": "warning", "calibration": "skipped",
                                **arch.TROUBLES_WITH_NO_COUNTER}


@one_guest
@pytest.mark.parametrize("fields, family, margin, models", [
    (SKYLAKE, "Intel Haswell", 1000, ["plain", "intel-far-branches"]),
    (x86("GenuineIntel", 6, 151), "Intel hybrid", 1250, ["plain", "intel-far-branches"]),
    (x86("AuthenticAMD", 25, 17), "AMD Zen", 50000, ["plain", "amd-far-branches"]),
    (x86("HygonGenuine", 24, 0), "Hygon", 50000, ["plain", "amd-far-branches"]),
    (x86("CentaurHauls", 7, 59), "unlisted", 50000,
     ["plain", "intel-far-branches", "atom-far-branches", "amd-far-branches"]),
    (arm(0x41, 0xd0c), "Arm Neoverse", 5000, ["plain"]),
], ids=["skylake", "alder_lake", "zen4", "hygon", "unknown", "neoverse_n1"])
def test_each_family_has_its_own_models_and_margin(guest, scratch, fields, family, margin, models):
    with faulty(guest, **CORRECTABLE):
        report = doctor(guest, disguise(scratch, [fields]))
    assert report["cpu"]["family"].startswith(family) and report["margin"] >= margin
    assert list(report["errors"]) == models
    # The guest has AMD's events only.
    assert report["exact"] == ("amd-far-branches" in models)


@one_guest
@pytest.mark.parametrize("fields, family, margin, exact", [
    (arm(0xc0, 0xac3), "AmpereOne", 5000, True),
    (arm(0x51, 0x001), "Qualcomm Oryon", 50000, True),
    (arm(0x41, 0xd03), "Arm Cortex-A53", 50000, False),
    (arm(0x41, 0xd05), "Arm Cortex-A55", 50000, False),
    (arm(0x61, 0x023), "Apple M", 5000, False),
], ids=["ampere", "oryon", "a53", "a55", "m1"])
def test_a_core_that_is_known_to_miscount_is_not_exact(guest, scratch, fields, family, margin,
                                                       exact):
    report = doctor(guest, disguise(scratch, [fields]))
    assert report["cpu"]["family"].startswith(family)
    assert set(report["errors"]["plain"].values()) == {0}
    assert (report["margin"], report["exact"]) == (margin, exact)


@pytest.mark.guests("6.12x2")
def test_arm_cores_are_chosen_by_what_they_are(guest, scratch):
    """The emulated PMU has the type 4, and stands for that of the second CPU."""
    cpus = [arm(0x41, 0xd05), arm(0x41, 0xd0b)]
    report = doctor(guest, disguise(scratch, cpus, [(99, 0), (4, 1)]))
    assert (report["cpu"]["number"], report["calibration"]["pmu"]) == ("0xd0b", 4)
    assert report["exact"] and "kept on CPUs 1" in report["checks"]["hybrid"]["detail"]


@one_guest
def test_arm_cores_that_share_a_pmu_are_as_good_as_the_worst(guest, scratch):
    cpus = [arm(0x41, 0xd0b), arm(0x41, 0xd05)]
    report = doctor(guest, disguise(scratch, cpus, [(4, "0-1")]))
    assert (report["cpu"]["number"], report["calibration"]["pmu"]) == ("0xd05", 0)
    assert not report["exact"]
