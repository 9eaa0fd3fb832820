# SPDX-License-Identifier: GPL-2.0
"""--verify: a count that two runs agree on, or that was stepped where they do not."""

import json

import pytest

import arch
import counting
import oracle
from cli import APP, assert_error, report_of
from counters import (apart, disguise, needs_x86_faults, on_profile, registers_of, true_count,
                      uncorrectable)
from guest import KNOBS, program

pytestmark = on_profile("intel")
COUNT = 50_000


def last_json(result):
    return json.loads(result.stderr.splitlines()[-1])


@pytest.mark.parametrize("feed, drain", [
    ("printf 'b\\na\\n' |", ""),
    pytest.param("<{0}/in", ">{0}/out; cat {0}/out", marks=pytest.mark.stress)])
def test_two_runs_have_the_same_input_and_one_is_seen(guest, scratch, feed, drain):
    (scratch / "in").write_text("b\na\n")
    script = f"echo ran >>{scratch}/log; echo note >&2; read x; read y; echo $y$x"
    result = guest.run(f"{feed} ibudget stat --verify --json -- sh -c '{script}' {drain}"
                       .format(scratch))
    assert (result.stdout, result.stderr.count("note\n")) == ("ab\n", 1)
    assert last_json(result).items() >= {"grade": "verified", "exact": True, "error": 0}.items()
    assert (scratch / "log").read_text() == "ran\n" * 2


def with_strays(guest, scratch, strays, options):
    """Each run has the counter of its second process begin with so many too many."""
    (scratch / "strays").write_text("".join(f"{stray}\n" for stray in strays))
    script = f"read n <&3; echo $n >{KNOBS}/stray; echo seen; {program('gauntlet')}; :"
    result = guest.run(f"""exec 3<{scratch}/strays
        ibudget --after {COUNT} --thread T2 --from lap --json {options} -- sh -c '{script}'
        wc -l <&3""")
    *output, left = result.stdout.split()
    stop = json.loads(next(line for line in result.stderr.splitlines() if line.startswith("{")))
    start = [state[arch.PC] for state in oracle.trace("gauntlet").states].index(
        oracle.listing("gauntlet").labels["lap"])
    return {**stop, "true": true_count("gauntlet", registers_of(stop)) - start,
            "runs": len(strays) - int(left), "seen": output.count("seen")}


@pytest.mark.parametrize("strays, then, seen", [
    ("0100", "kill", 1),
    pytest.param("1000", "kill", 1, marks=pytest.mark.stress),
    pytest.param("0100", "trap", 2, marks=pytest.mark.stress)])
@needs_x86_faults
def test_a_miscount_in_one_run_is_stepped_around(guest, scratch, strays, then, seen):
    alone = with_strays(guest, scratch, "1", "--then kill")
    assert (alone["grade"], alone["true"]) == ("calibrated", COUNT - 1)
    stop = with_strays(guest, scratch, strays, f"--verify --then {then}")
    assert (stop["exact"], stop["true"], stop["runs"], stop["seen"]) == (True, COUNT, 3, seen)
    assert stop["steps"] < COUNT / 2


@pytest.mark.stress
def test_a_program_that_never_repeats_is_stepped(guest, scratch):
    growing = f"echo seen; echo x >>{scratch}/log; while read line; do :; done <{scratch}/log"
    result = guest.run(f"ibudget stat --verify --json -- sh -c '{growing}' </dev/null")
    assert (result.stdout, last_json(result)["grade"]) == ("seen\n", "stepped")
    assert (scratch / "log").read_text() == "x\n" * 4


@pytest.mark.guests("debugx1")
def test_input_that_cannot_be_given_again_leaves_the_count_unverified(guest):
    result = guest.run("seq 100000 | ibudget stat --verify --strict --json -- wc -l")
    assert (result.status, result.stdout) == (125, "100000\n") and "runs differ" in result.stderr
    assert last_json(result).items() >= {"grade": "bounded", "exact": False, "error": None}.items()


@pytest.mark.stress
def test_a_real_program_on_a_terminal_and_with_threads(guest):
    result = guest.run([program("cli/terminal"), "never", "ibudget", "stat", "--verify", "wc", "-l",
                        "LICENSES/GPL-2.0"])
    assert result.stdout.count("339 LICENSES") == 1 and "the count is verified" in result.stdout
    report = counting.report(guest, "stat", "--verify", "--", *counting.workers(3))
    assert (report["grade"], report["instructions"]) == ("verified",
                                                         sum(counting.workers_counts(3)))


@pytest.mark.stress
@needs_x86_faults
def test_a_counter_with_errors_that_repeat_is_not_used(guest):
    with uncorrectable(guest):
        _, stop = report_of(guest, "--after", COUNT, "--verify", "--then", "kill", "--",
                            program("gauntlet"))
    assert (stop["grade"], true_count("gauntlet", registers_of(stop))) == ("stepped", COUNT)


@pytest.mark.stress
@needs_x86_faults
def test_in_a_virtual_machine_only_a_second_run_makes_a_count_exact(guest, scratch):
    cpu = guest.check("sed -n '2,/^$/p' /proc/cpuinfo").strip().replace(" fpu", " fpu hypervisor")
    virtual = disguise(scratch, [cpu])
    alone, verified = (guest.run(apart(f"{virtual} ibudget --after {COUNT} --then kill --json "
                                       f"{options} -- {program('gauntlet')}"))
                       for options in ("", "--verify"))
    assert last_json(alone)["grade"] == "bounded" and "virtual machine" in alone.stderr
    assert last_json(verified).items() >= {"grade": "verified", "exact": True, "error": 0}.items()
    # The library has no second run.
    assert guest.check(apart(f"{virtual} {program('library/host')}")) == "pmu inexact\nstep exact\n"


@pytest.mark.stress
@pytest.mark.parametrize("arguments, cause", [
    (["stat", "--verify", "-p", "1"], "cannot be run again"),
    (["--after", "1", "--verify", "--no-pin", APP], "pinned"),
    (["stat", "--verify", "-r", "2", APP], "drop -r"),
])
def test_bad_input(guest, arguments, cause):
    assert_error(guest.run(["ibudget", *arguments]), 125, cause)
