# SPDX-License-Identifier: GPL-2.0
"""Schedules by branches and with no counter. The oracle is what the program prints, which depends
on the instruction at which each turn has ended."""

import itertools
import json
import re

import pytest

from guest import ARCH, program
from searches import explore
from test_gdb import replay_in_gdb

CONTEST = program("schedules/contest")
KINDS = ["work", "counting_spin", "no_branch", "long_rep", "one_branch", "spin", "timer"]
WITH_BRANCHES = "intel" if ARCH == "x86_64" else "neoverse"
CLOCKS = ["branches", "none", "instructions"]
FAILED = 125
# With the clock that the tool is to pick by itself.
MACHINES = {"x86_64": {"intel": "branches", "zen": "branches", "cloud": "none"},
            "arm64": {"neoverse": "branches"}}

pytestmark = pytest.mark.guests(WITH_BRANCHES)


def run(guest, *arguments, prefix=()):
    result = guest.run([*prefix, "ibudget", arguments[0], "--json", *arguments[1:]], timeout=300)
    assert result.stderr.endswith("}\n"), result
    report = json.loads(result.stderr.splitlines()[-1])
    assert (result.status, report["risks"], report["exact"]) == (0, [], True), result
    return result.stdout, report


def record(guest, path, kind, *options, size=1):
    return run(guest, "record", "--schedule", path, *options, "--", CONTEST, kind, size)


def replay(guest, path, printed, *options):
    again, report = run(guest, "replay", "--check", *options, path)
    assert (again, report["other_registers"]) == (printed, 0), path.read_text()
    return report


@pytest.mark.guests(WITH_BRANCHES, "debug-intel")
@pytest.mark.parametrize("clock", CLOCKS[:2])
@pytest.mark.parametrize("kind", KINDS)
def test_a_recording_replays_by_each_clock(guest, scratch, kind, clock):
    printed, report = record(guest, scratch / "s", kind, "--clock", clock)
    assert (report["clock"], report["instructions"], report["grade"]) == (clock, None, None)
    for other in CLOCKS:
        assert replay(guest, scratch / "s", printed, "--clock", other)["clock"] == other
    lines = (scratch / "s").read_text()
    if kind == "no_branch" and ARCH == "x86_64" or clock == "none" and "spin" in kind:
        assert " with " in lines
    elif kind in ("work", "one_branch"):
        assert (" branches at " in lines) == (clock == "branches")


@pytest.mark.guests("debugx1")
def test_a_spin_needs_no_counter_of_branches(guest, scratch):
    printed, _ = record(guest, scratch / "s", "spin", "--clock", "none")
    assert " with " in (scratch / "s").read_text()
    assert replay(guest, scratch / "s", printed, "--clock", "none")["clock"] == "none"


@pytest.mark.stress
def test_a_recording_replays_on_each_machine(machine, scratch):
    machines = [*MACHINES[ARCH], "nopmux1"]
    kinds = itertools.cycle(KINDS)
    printed = {}
    for name in machines:
        for number in range(-(-200 // len(machines))):
            path, seeded = scratch / f"{name}-{number}", ["--seed", number] * (number % 4 == 3)
            printed[path], report = record(machine.guest(name), path, next(kinds), *seeded)
            assert report["clock"] == MACHINES[ARCH].get(name, "none")
    assert len(printed) >= 200 and len(set(printed.values())) > 50
    for name in machines:
        for path, text in printed.items():
            if path.stem.rpartition("-")[0] != name:
                replay(machine.guest(name), path, text)
    for path, text in printed.items():
        report = replay(machine.guest("nopmux1"), path, text, "--engine", "step")
        assert report["grade"] == "stepped"


@pytest.mark.parametrize("clock", CLOCKS[:2])
def test_a_seed_gives_the_same_turns(guest, scratch, clock):
    def turns(seed):
        record(guest, scratch / "s", "work", "--clock", clock, "--seed", seed)
        return (scratch / "s").read_text().partition("\nrun ")[2]

    assert turns(5) == turns(5) != turns(6)


@pytest.mark.parametrize("clock", CLOCKS[:2])
def test_a_signal_from_outside_comes_at_the_same_instruction(guest, scratch, clock):
    result = guest.run(f"""
        ibudget record --clock {clock} --schedule {scratch}/s -- {CONTEST} outside |
        {{ read -r _; sleep 0.2; pkill -USR1 -x contest; cat; }}""")
    assert result.status == 0 and "warning" not in result.stderr, result
    assert "SIGUSR1 outside" in (scratch / "s").read_text()
    replay(guest, scratch / "s", "ready\n" + result.stdout)


def test_a_turn_takes_few_traps(guest, scratch):
    """The emulator's own tally has the calibration in it, so that comes first."""
    guest.check("ibudget doctor")
    before = guest.tallies()["traps"]
    printed, report = record(guest, scratch / "s", "work", size=40)
    assert report["clock"] == "branches" and report["turns"] > 20
    assert report["traps"] <= guest.tallies()["traps"] - before <= 20 * report["turns"]
    assert replay(guest, scratch / "s", printed)["traps"] > report["turns"] // 2


@pytest.mark.guests("zen")
def test_an_overshoot_costs_only_time(guest, scratch):
    """The shell has printed by the time of the overshoot."""
    script = f"echo first; {CONTEST} work 20; echo last"
    printed, _ = run(guest, "record", "--schedule", scratch / "s", "--", "sh", "-c", script)
    with guest.pmu(skid=20_000):
        assert replay(guest, scratch / "s", printed)["overshoots"] > 0


@pytest.mark.guests("zen")
def test_a_program_that_has_written_a_file_is_not_run_twice(guest, scratch):
    script = f"echo once >>{scratch}/log; {CONTEST} work 5"
    printed, _ = run(guest, "record", "--schedule", scratch / "s", "--", "sh", "-c", script)
    (scratch / "log").unlink()
    with guest.pmu(skid=20_000):
        assert replay(guest, scratch / "s", printed)["overshoots"] == 0
    assert (scratch / "log").read_text() == "once\n"


@pytest.mark.parametrize("clock", CLOCKS[:2])
def test_a_search_finds_a_race_that_replays_by_each_clock(guest, scratch, clock):
    result, report = explore(guest, scratch / "s", "--clock", clock, "--",
                             program("bugs/check_then_act"), "0")
    assert (result.status, report["clock"], report["replays"]) == (1, clock, 3), result
    assert report["preemptions"] == 1
    for other in CLOCKS:
        guest.check(["ibudget", "replay", "--check", "--clock", other, scratch / "s"])


def test_a_search_stops_a_loop_that_works_until_it_is_told(guest, scratch):
    result, report = explore(guest, scratch / "s", "--clock", "none", "--runs", 6, CONTEST,
                             "until_told", timeout=120)
    assert (result.status, report["runs"], "warning" in result.stderr) == (0, 6, False), result


@pytest.mark.parametrize("clock, kind", [("branches", "work"), ("none", "spin")])
def test_gdb_replays_by_instructions(guest, scratch, clock, kind):
    printed, _ = record(guest, scratch / "s", kind, "--clock", clock)
    counted = replay(guest, scratch / "s", printed, "--clock", "instructions")["instructions"]
    output = replay_in_gdb(guest, scratch / "s", "continue", "ibudget threads", options=[]).stdout
    assert printed in output and re.search(rf"all +{counted:,}\n", output), output


def test_a_clock_that_cannot_be_had_is_refused(guest, scratch):
    (scratch / "s").write_text(f"ibudget-schedule 1\ncommand {CONTEST} work\n")
    for options, words in [(["--clock", "none"], "format 1 goes by instructions; drop --clock"),
                           (["--clock", "none", "--gdb"], "under gdb goes by instructions"),
                           (["--clock", "wall"], "is not a clock; choose auto, branches")]:
        result = guest.run(["ibudget", "replay", *options, scratch / "s"])
        assert result.status == FAILED and words in result.stderr, result
