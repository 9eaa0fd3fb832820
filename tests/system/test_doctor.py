# SPDX-License-Identifier: GPL-2.0
"""ibudget doctor finds each fault that is put in its way."""

import pytest

import arch
from cli import ONE_GUEST
from counters import CORRECTABLE, IMPERFECT, IMPERFECT_MODEL, UNCORRECTABLE, apart, doctor, faulty
from guest import NOBODY, program

one_guest = pytest.mark.guests(ONE_GUEST)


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


@one_guest
def test_an_uncorrectable_counter_in_words(guest):
    with faulty(guest, **UNCORRECTABLE):
        text = guest.check(apart("ibudget doctor"))
    assert "\nwarning  calibration    no model is exact" in text
    assert "-> results carry a bound; --engine step" in text
    assert "\nmodel plain errs by" in text and "on page faults" in text


@one_guest
def test_speclockmap(guest):
    with faulty(guest, speclock=1):
        report = doctor(guest)
    assert summary(report) == (0, True, False, "plain")
    assert troubles(report) == dict.fromkeys(["speclockmap", "calibration", "stop"], "warning")


@one_guest
def test_counters_that_are_taken_or_on_other_cores(guest):
    assert troubles(doctor(guest, program("crowd"))) == {"calibration": "warning",
                                                         "speclockmap": "skipped"}
    with faulty(guest, small_cores=1):
        assert troubles(doctor(guest, "taskset -c 0"))["hybrid"] == "warning"


@one_guest
def test_the_counter_is_checked_with_no_module(guest):
    guest.check("until rmmod ibudget; do sleep 0.1; done")
    try:
        with faulty(guest, **IMPERFECT):
            report = doctor(guest)
    finally:
        guest.check('insmod "$IBUDGET_MODULES/ibudget.ko"')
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
    ("vendor_id\t: GenuineIntel\ncpu family\t: 6\nmodel\t\t: 94", "Intel Sandy Bridge", 1000,
     ["plain", "intel-interrupts", "intel-far-branches"]),
    ("vendor_id\t: GenuineIntel\ncpu family\t: 6\nmodel\t\t: 151", "Intel hybrid", 1250,
     ["plain", "intel-far-branches"]),
    ("vendor_id\t: AuthenticAMD\ncpu family\t: 25\nmodel\t\t: 17", "AMD Zen", 50000,
     ["plain", "amd-interrupts"]),
    ("CPU implementer\t: 0x41\nCPU part\t: 0xd0c", "Arm Neoverse", 5000, ["plain"]),
], ids=["skylake", "alder_lake", "zen4", "neoverse_n1"])
def test_each_family_has_its_own_models_and_margin(guest, scratch, fields, family, margin, models):
    (scratch / "cpuinfo").write_text(f"processor\t: 0\n{fields}\n\n")
    disguise = f"""unshare -m sh -c 'mount --bind {scratch}/cpuinfo /proc/cpuinfo; "$@"' -"""
    with faulty(guest, **CORRECTABLE):
        report = doctor(guest, disguise)
    assert report["cpu"]["family"].startswith(family) and report["margin"] >= margin
    assert list(report["errors"]) == models
    # The guest has AMD's events only.
    assert report["exact"] == (family == "AMD Zen")
