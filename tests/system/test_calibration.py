# SPDX-License-Identifier: GPL-2.0
"""The tool calibrates by itself, keeps the result, and says what it could not make exact."""

import json

import pytest

from cli import ONE_GUEST
from counters import (CORRECTABLE, EVERY_EXCEPTION, IMPERFECT, UNCORRECTABLE, faulty, registers_of,
                      true_count)
from guest import NOBODY, program
from library import anyone_may

pytestmark = pytest.mark.guests(ONE_GUEST)
BUDGET = 3_000_000
AFTER = f"ibudget --after {BUDGET} --then kill --json"


@pytest.fixture
def home(guest):
    path = guest.check("mktemp -d").strip()
    yield path
    guest.check(["rm", "-rf", path])


def stop_churn(guest, home, flags="", prefix="", **options):
    result = guest.run(f"HOME={home} {prefix} {AFTER} {flags} -- {program('churn')}", **options)
    *warnings, line = result.stderr.splitlines()
    stop = json.loads(line)
    return {**stop, "true": true_count("churn", registers_of(stop)), "warnings": warnings,
            "status": result.status}


def assert_exact(stop, engine="pmu"):
    assert (stop["exact"], stop["error"], stop["engine"]) == (True, 0, engine)
    assert stop["grade"] == ("stepped" if engine == "step" else "calibrated")
    assert stop["true"] == stop["instructions"] == stop["budget"]


def cache_of(home):
    return f"{home}/.cache/ibudget/calibration.json"


def version_of(guest, path):
    return guest.check(["stat", "-c", "%i %y", path])


def test_first_use_calibrates_and_the_second_does_not(guest, home):
    with faulty(guest, **IMPERFECT):
        first = stop_churn(guest, home)
        version = version_of(guest, cache_of(home))
        second = stop_churn(guest, home)
    for stop in first, second:
        assert_exact(stop)
        assert stop["warnings"] == []
    assert version_of(guest, cache_of(home)) == version


def test_stepping_does_not_calibrate(guest, home):
    assert_exact(stop_churn(guest, home, "--engine step --after 3k"), "step")
    assert guest.check(["ls", "-A", home]) == ""


def test_the_margin_follows_the_skid(guest, home):
    with faulty(guest, skid=9000):
        stop = stop_churn(guest, home)
    assert_exact(stop)
    assert stop["skid"] >= 9000 or stop["steps"] > 9000


def test_a_counter_that_has_changed_is_calibrated_again(guest, home):
    spoilt = [UNCORRECTABLE, {"speclock": 1}, {"cpuid_uncounted": 1}]
    for faults in {}, CORRECTABLE, spoilt[0], {}, spoilt[1], EVERY_EXCEPTION, {}, spoilt[2]:
        with faulty(guest, **faults):
            stop = stop_churn(guest, home)
        assert stop["exact"] == (faults not in spoilt), faults
        assert abs(stop["true"] - BUDGET) <= stop["error"], faults


def test_an_uncorrectable_counter_gives_a_bound_and_stepping_stays_exact(guest, home):
    with faulty(guest, **UNCORRECTABLE):
        stop = stop_churn(guest, home, "--strict")
        text = guest.run(f"HOME={home} ibudget --after 1M --then kill -- {program('churn')}")
        stepped = stop_churn(guest, home, "--strict --engine step --after 30k")
    assert (stop["outcome"], stop["exact"], stop["status"]) == ("expired", False, 125)
    assert stop["grade"] == "bounded"
    assert 0 < BUDGET - stop["true"] <= stop["error"] < BUDGET / 100
    assert f"by up to {stop['error']:,}" in stop["warnings"][0]
    assert text.status == 124 and "stopped after about 1,000,000 instructions" in text.stderr
    assert_exact(stepped, "step")


def test_speclockmap_is_named_with_its_remedy_until_it_is_off(guest):
    with anyone_may(guest):
        with faulty(guest, speclock=1, speclock_every=10**9):
            stop = stop_churn(guest, "/nonexistent", user=NOBODY)
        assert_exact(stop_churn(guest, "/nonexistent", user=NOBODY))
    assert not stop["exact"] and "disable_speclockmap=1" in stop["warnings"][0]


@pytest.mark.parametrize("mode, knob, size", [
    ("rep", "rep_undercount", 3), ("x87", "x87_overcount", 3), ("cpuid", "cpuid_uncounted", 1)])
def test_a_bound_holds_for_a_program_that_is_all_miscounts(guest, home, mode, knob, size):
    def count(flags):
        result = guest.run(f"HOME={home} ibudget --after 1G --json {flags} -- "
                           f"{program('miscounted')} {mode}")
        return json.loads(result.stderr.splitlines()[-1])

    with faulty(guest, **CORRECTABLE, **{knob: size}):
        counted, stepped = count(""), count("--engine step")
    assert (counted["engine"], counted["exact"], stepped["exact"]) == ("pmu", False, True)
    assert 0 < abs(counted["instructions"] - stepped["instructions"]) <= counted["error"]


def test_a_spoilt_or_foreign_cache_is_replaced(guest, home):
    stop_churn(guest, home)
    good = json.loads(guest.check(["cat", cache_of(home)]))
    foreign = {**good, "key": good["key"].replace("microcode", "microcode 1"), "margin": 0}
    for text in '{"key', json.dumps({**good, "model": 99}), json.dumps(foreign):
        guest.check(f"cat > {cache_of(home)}", stdin=text)
        assert_exact(stop_churn(guest, home))
        kept = json.loads(guest.check(["cat", cache_of(home)]))
        assert (kept["key"], kept["model"]) == (good["key"], 0)


def test_a_user_with_neither_perf_nor_a_home_is_calibrated_once(guest):
    cache = f"/dev/shm/ibudget-{NOBODY}/calibration.json"
    with anyone_may(guest), faulty(guest, **IMPERFECT):
        # Another user has been there first.
        guest.check(f"mkdir -m 777 /tmp/ibudget-{NOBODY}")
        assert_exact(stop_churn(guest, "/nonexistent", user=NOBODY))
        version = version_of(guest, cache)
        assert_exact(stop_churn(guest, "/nonexistent", user=NOBODY))
        assert version_of(guest, cache) == version
        assert guest.check(f"ls /tmp/ibudget-{NOBODY}") == ""


def test_first_uses_at_the_same_time(guest, home):
    with faulty(guest, **IMPERFECT):
        lines = guest.check(f"""for run in 1 2 3 4; do
                                    HOME={home} {AFTER} -o - -- {program('churn')} &
                                done; wait""").splitlines()
    stops = [json.loads(line) for line in lines]
    assert [(stop["exact"], stop["regs"]) for stop in stops] == [(True, stops[0]["regs"])] * 4
    assert guest.check(f"ls {home}/.cache/ibudget") == "calibration.json\n"


def test_with_every_counter_taken_the_tool_steps_and_keeps_nothing(guest, home):
    stop = stop_churn(guest, home, "--after 30k", prefix=program("crowd"))
    assert_exact(stop, "step")
    assert "the counter is taken" in stop["warnings"][0]
    assert guest.check(["ls", "-A", home]) == ""


@pytest.mark.guests("6.12x2")
def test_a_program_is_kept_on_the_big_cores(guest, home):
    allowed = "grep Cpus_allowed_list /proc/self/status"
    with faulty(guest, small_cores=1):
        stop = stop_churn(guest, home)
        cpus = guest.check(f"HOME={home} ibudget --after 1G -- {allowed}")
        stepped = stop_churn(guest, home, "--after 30k", prefix="taskset -c 0")
    assert_exact(stop)
    assert stop["steps"] < 5000 and cpus.split()[-1] == "1"
    assert_exact(stepped, "step")
    assert "only CPUs 1 have the counter" in stepped["warnings"][0]


@pytest.mark.guests("6.12x2")
def test_an_attached_thread_gets_its_cores_back(guest, home):
    with faulty(guest, small_cores=1):
        during, after = guest.check(f"""
            {program('spin')} & pid=$!
            allowed() {{ mawk '/Cpus_allowed_list/ {{ print $2 }}' /proc/$pid/status; }}
            HOME={home} ibudget --after 1e15 -p $pid & tool=$!
            while [ $(allowed) != 1 ]; do sleep 0.05; done
            allowed; kill $tool; wait $tool; allowed; kill $pid""").split()
    assert (during, after) == ("1", "0-1")
