# SPDX-License-Identifier: GPL-2.0
"""ibudget --after N --from LOC: each form of location, in each kind of file."""

import shutil
import subprocess

import pytest

import arch
from cli import (APP, APP_STATUS, ONE_GUEST, after, assert_error, line_of, report, sled,
                 sled_offset)
from guest import ROOT, program

pytestmark = pytest.mark.guests(ONE_GUEST)
each_build = pytest.mark.parametrize("app", ["cli/pie", "cli/bound", "cli/static"])
HOST = [program("cli/host"), program("cli/plugin")]


@each_build
def test_symbol_offset_and_address(guest, app):
    for location in f"sled+{sled_offset(10):#x}", hex(sled(program(app))[10]):
        _, stop = report(guest, 5, "--from", location, program(app), "plain")
        assert (stop["symbol"], stop["offset"]) == ("sled", sled_offset(15))


def test_run_time_address(guest):
    pc = report(guest, 7, "--from", "sled", APP, "plain")[1]["pc"]
    assert report(guest, 1, "--from", pc, APP, "plain")[1]["offset"] == sled_offset(8)


@each_build
def test_inlined_line_and_function(guest, app):
    line = line_of("the inlined line")
    for location in f"{ROOT}/tests/programs/cli/app.h:{line}", "inlined":
        _, stop = report(guest, 0, "--from", location, program(app), "plain")
        assert (stop["symbol"], stop["line"]) == ("work", line)
        assert stop["file"].endswith("cli/app.h")


def test_source_file_by_another_path(guest):
    line = line_of("the plain line")
    _, stop = report(guest, 0, "--from", f"docs/../tests/programs/cli/app.h:{line}", APP, "plain")
    assert stop["line"] == line


def test_first_instruction_is_an_arrival(guest):
    _, stop = report(guest, 0, "--from", "_start", program("cli/static"), "plain")
    assert (stop["symbol"], stop["offset"]) == ("_start", 0)


@pytest.mark.random_addresses
def test_function_of_a_shared_library(guest):
    result, stop = report(guest, 0, "--from", "fflush", APP, "plain")
    assert (result.stdout, stop["offset"]) == ("", 0)
    assert "fflush" in stop["symbol"] and "libc.so" in stop["module"]


@each_build
def test_ifunc_stops_in_the_chosen_code(guest, app):
    result, stop = report(guest, 0, "--from", arch.IFUNC, program(app), "ifunc")
    # A resolver that is bound at start-up would stop with nothing printed.
    assert (result.status, result.stdout) == (133, "before\n")
    assert ord("z") in [int(value, 16) for value in stop["regs"].values()]


@pytest.mark.random_addresses
def test_library_loaded_by_dlopen(guest):
    _, stop = report(guest, 9, "--from", "sled", *HOST)
    assert (stop["module"], stop["offset"]) == (HOST[1], sled_offset(9))
    line = line_of("the plugin's line", "plugin.c")
    _, stop = report(guest, 0, "--from", f"plugin.c:{line}", *HOST)
    assert (stop["symbol"], stop["line"]) == ("plugin_run", line)


def test_location_in_a_program_that_a_wrapper_executes(guest):
    _, stop = report(guest, 9, "--from", "sled", "env", APP, "plain")
    assert stop["offset"] == sled_offset(9)


def test_separate_debug_file(guest, scratch):
    shutil.copy(APP, scratch / "app")
    for arguments in (["--only-keep-debug", "app", "app.debug"],
                      ["--strip-all", "--add-gnu-debuglink=app.debug", "app"]):
        subprocess.run([arch.OBJCOPY, *arguments], cwd=scratch, check=True)
    _, stop = report(guest, 0, "--from", "work", scratch / "app", "plain")
    assert stop["symbol"] == "work" and stop["file"].endswith("app.h")


def test_location_that_is_never_reached(guest):
    result = after(guest, 1, "--from", "run_thread", APP, "plain")
    assert (result.status, result.stderr) == (
        APP_STATUS, "ibudget: T1 exited before it reached run_thread\n")


@pytest.mark.parametrize("location, cause", [
    ("no_such", "no function 'no_such'"),
    ("calls", "no function 'calls'"),
    ("sled+0x1000", "past the end of sled"),
    ("pp.h:20", "no line information"),
    ("app.h:9999", "past the file's last code"),
    (f"app.h:{line_of('the line without code')}", f"has some is {line_of('the plain line')}"),
])
def test_wrong_location_is_refused_before_the_program_runs(guest, location, cause):
    result = after(guest, 1, "--from", location, APP, "plain")
    assert_error(result, 125, cause)
    assert result.stdout == ""


def test_symbol_that_is_never_loaded(guest):
    assert_error(after(guest, 1, "--from", "no_such", *HOST), 125, "no function 'no_such'")
