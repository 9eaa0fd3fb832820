# SPDX-License-Identifier: GPL-2.0
"""The doctor's clock under each profile, and doctor --thorough."""

import json
import re

import pytest

from counters import apart, doctor, faulty, needs_x86_faults, on_profile
from guest import PROFILES

pytestmark = on_profile("intel")

# The clock, and the least and the most margin that the profile's skid calls for. That of neoverse
# is up to 1,000 branches, and 500 more for the interrupt by which perf signals an overflow.
CLOCKS = {
    "intel": ("branches", 125, 150), "intel-haswell": ("branches", 100, 150),
    "intel-fred": ("branches", 125, 150), "intel-hybrid": ("branches", 125, 150),
    "zen": ("branches", 400, 1000),
    "neoverse": ("branches", 1000, 1700), "neoverse-faults": ("branches", 1000, 1700),
    "neoverse-svc": ("branches", 1000, 1700), "cloud": ("none", 125, 150),
    "cloud-cpuid": ("none", 125, 150), "6.12x1": ("instructions", None, None),
    "debugx1": ("instructions", None, None),
}


@pytest.mark.guests(*PROFILES, "6.12x1", "debugx1")
def test_the_clock(guest):
    clock, least, most = CLOCKS.get(guest.name, ("none", None, None))
    report = doctor(guest)
    assert report["clock"] == clock and clock in report["checks"]["clock"]["detail"]
    if least:
        assert least <= report["branches"]["margin"] <= most
        assert report["branches"]["safe_margin"] >= (60_000 if guest.name == "zen" else most)
    else:
        assert not report["branches"]


@pytest.mark.stress
@needs_x86_faults
@pytest.mark.parametrize("knobs, cause", [
    ({"dead_events": 4}, "no event counts"),
    ({"speclock_rollback": 100}, "miscounts locked instructions")], ids=["dead", "miscounting"])
def test_an_event_that_is_not_exact_is_not_used(guest, knobs, cause):
    with faulty(guest, **knobs):
        result = guest.run(apart("ibudget doctor"))
    assert re.search(f"clock .* (instructions|breakpoints), since .*{cause}", result.stdout)


def thorough(guest, prefix=""):
    result = guest.run(f"{prefix} ibudget doctor --thorough --time 1s -q", timeout=600)
    return result, json.loads(result.stdout)


def findings(report, trial, finding):
    return sum(trials[trial][finding] for trials in report["thorough"]["workloads"].values())


@pytest.mark.stress
def test_a_sound_machine_and_nothing_private(guest):
    home = guest.check("mktemp -d /tmp/secret-home-XXXXXX").strip()
    result, report = thorough(
        guest, f"unshare -u sh -c 'echo secret-host >/proc/sys/kernel/hostname; exec \"$@\"' - "
               f"env HOME={home} USER=secret-user SECRET=secret-value")
    assert (result.status, result.stderr, report["ok"], report["exact"]) == (0, "", True, True)
    assert {"branches", "page faults", "exceptions"} <= report["thorough"]["workloads"].keys()
    for trial in "stepping", "stops", "branch_stops", "totals", "branch_totals":
        assert findings(report, trial, "exact") > findings(report, trial, "wrong") == 0
    skid, most = report["thorough"]["branch_skid"], CLOCKS[guest.name][2]
    assert skid["least"] < skid["median"] < skid["most"] <= most
    ids = guest.check("cat /proc/sys/kernel/random/boot_id; uname -r").split()
    assert [word for word in ("secret", "root", *ids) if word in result.stdout] == []
    assert set(re.findall(r'[^\s"]*/[^\s"]*', result.stdout)) == {"/dev/ibudget",
                                                                  ".../calibration.json"}
    assert not re.search(r'"(pid|tid|uid|pc)"', result.stdout)


@pytest.mark.stress
@needs_x86_faults
def test_an_error_that_calibration_misses_is_found(guest):
    """The fault begins once the calibration is kept."""
    knob = "/sys/module/vpmu/parameters/rep_undercount"
    with faulty(guest, rep_undercount=0):
        result, report = thorough(guest, f"""export XDG_CACHE_HOME=$(mktemp -d)
            {{ until [ -e $XDG_CACHE_HOME/ibudget/calibration.json ]; do sleep 0.05; done
               echo 1 >{knob}; }} &""")
    assert (result.status, report["ok"], report["exact"]) == (1, False, False)
    workloads = report["thorough"]["workloads"]
    assert workloads["a rep that faults"]["stops"]["wrong"] > 0
    assert workloads["a rep that faults"]["totals"]["largest_error"] < 0
    assert workloads["page faults"]["stops"]["wrong"] == findings(report, "branch_stops",
                                                                  "wrong") == 0
