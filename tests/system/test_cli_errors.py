# SPDX-License-Identifier: GPL-2.0
"""What the tool says when it cannot do the job. tests/unit/test_usage.py has the usage errors."""

import pathlib

import pytest

import arch
from cli import APP, NEVER, ONE_GUEST, after, assert_error, report, with_running
from guest import NOBODY, program

in_one_guest = pytest.mark.guests(ONE_GUEST)


@pytest.fixture
def device_mode(guest):
    before = guest.check("stat -c %a /dev/ibudget").strip()
    yield lambda mode: guest.check(f"chmod {mode} /dev/ibudget")
    guest.check(f"chmod {before} /dev/ibudget")


@in_one_guest
@pytest.mark.parametrize("command, status, cause", [
    ("no-such-program", 127, "not found"),
    ("./no/such", 127, "not found"),
    ("", 127, "not found"),
    ("Makefile", 127, "write ./Makefile"),
    ("./Makefile", 126, "Permission denied"),
    ("/usr", 126, "is a directory"),
])
def test_program_that_cannot_be_run(guest, command, status, cause):
    assert_error(after(guest, 1, "--", command), status, f"'{command}'", cause)


@in_one_guest
def test_script_without_its_interpreter(guest, scratch):
    script = scratch / "script"
    script.write_text("#!/bin/sh\r\n")
    script.chmod(0o755)
    assert_error(after(guest, 1, script), 127, "interpreter")


@in_one_guest
@pytest.mark.parametrize("name", ["./foreign", "foreign"])
def test_program_for_another_machine(guest, scratch, name):
    image = bytearray(pathlib.Path(APP).read_bytes())
    image[18:20] = b"\x16\0"  # e_machine: s390
    (scratch / "foreign").write_bytes(image)
    result = guest.run(f"cd {scratch}; chmod +x foreign; PATH=$PATH: ibudget --after 1 {name}")
    assert_error(result, 126, "not a program for this machine")


@in_one_guest
@pytest.mark.parametrize("wrapper", [[], ["env"]])
def test_32_bit_program(guest, wrapper):
    assert_error(after(guest, NEVER, *wrapper, program(arch.PROGRAM_OF_32_BITS)), 125, "32-bit")


@in_one_guest
def test_program_that_hides_itself_runs_to_its_end(guest, device_mode):
    device_mode(666)
    result = after(guest, 1, "--from", "sled", APP, "hide", user=NOBODY)
    assert_error(result, 125, "runs on with no budget")
    assert result.stdout == "before\nafter\n"


@in_one_guest
def test_search_of_a_program_that_hides_itself_ends_at_once(guest, device_mode):
    device_mode(666)
    result = guest.run(["ibudget", "explore", "--only-find", program("hides")], user=NOBODY,
                       timeout=20)
    assert result.status == 125 and "hid itself" in result.stderr, result
    assert guest.run(["pgrep", "-x", "hides"]).stdout == ""


@in_one_guest
@pytest.mark.parametrize("command", ["trace", "mix"])
def test_window_of_a_program_that_is_not_found(guest, command):
    assert_error(guest.run(["ibudget", command, "--skip", "100", "./no/such"]), 127, "not found")


@in_one_guest
def test_thread_that_is_never_created(guest):
    assert_error(after(guest, 1, "--thread", "T6", APP, "family"), 125, "T6", "last was T5")


@in_one_guest
@pytest.mark.parametrize("output", ["/no/such/file", "/dev/full", "/dev/fd/3"])
def test_report_that_cannot_be_written(guest, output):
    result = after(guest, 1, "-o", output, APP, "plain")
    assert_error(result, 125, output)
    assert result.stdout == ""


@in_one_guest
def test_missing_gdb(guest):
    result = guest.run(f"IBUDGET_GDB=no-such-gdb ibudget --after {NEVER} --then gdb {APP} plain")
    assert_error(result, 125, "no-such-gdb", "install gdb")
    assert result.stdout == ""


@in_one_guest
def test_dead_pid(guest):
    assert_error(guest.run("true & wait; ibudget --after 1 -p $!"), 125, "no such process")


@in_one_guest
def test_foreign_pid(guest, device_mode):
    device_mode(666)
    assert_error(after(guest, 1, "-p", 1, user=NOBODY), 125, "no permission to control thread 1")


@in_one_guest
def test_thread_that_has_a_budget(guest):
    script = with_running("spin", """ibudget --after 1 -p $(cat /proc/$pid/task/$pid/children)
                                     status=$?; kill $pid; wait; exit $status""",
                          f"ibudget -q --after {NEVER}")
    assert_error(guest.run(script), 125, "has a budget already")


@in_one_guest
def test_no_device_permission(guest, device_mode):
    device_mode(660)
    assert_error(after(guest, 1, "true", user=NOBODY), 125, "/dev/ibudget", "group")


@in_one_guest
def test_no_module(guest):
    result = guest.run(["unshare", "--mount", "sh", "-c",
                        "mount -t tmpfs none /dev && exec ibudget --after 1 true"])
    assert_error(result, 125, "not loaded", "modprobe", "tests/vm/run")


@pytest.mark.no_pmu
def test_pmu_engine_without_a_counter(guest):
    assert_error(after(guest, 1, "--engine", "pmu", "true"), 125, "PMU", "--engine step")


@pytest.mark.no_pmu
def test_auto_says_when_it_steps(guest):
    result, stop = report(guest, 1000, APP, "plain")
    assert (result.status, stop["engine"], stop["exact"]) == (133, "step", True)
    assert result.stderr.count("every instruction is stepped") == 1
    assert after(guest, 1000, "--engine", "step", APP, "plain").stderr.count("\n") == 1
