# SPDX-License-Identifier: GPL-2.0
"""What users made with the last release, which is built from the repository's history."""

import contextlib
import shutil
import subprocess

import pytest

from guest import BUILD, ROOT, program
from schedules import INSIDE, assert_same_run, record, replay
from test_record import THREADED_PYTHON, WORKLOADS

RELEASE = "e4d361e"
OLD = BUILD / "release"
OLD_TOOL = ["env", f"PATH={OLD}/build/bin:/usr/bin:/bin"]
COMMANDS = {
    **{name: [INSIDE, name] for name in (*WORKLOADS[:-1], "clocks", "interrupted_sleep")},
    "python": ["/usr/bin/python3", "-I", "-S", "-B", "-c", THREADED_PYTHON],
    "xz": ["sh", "-c", "xz -T2 -0 --block-size=20k </usr/bin/gzip | cksum"],
}
pytestmark = [pytest.mark.stress, pytest.mark.guests("6.1x1")]


@pytest.fixture(scope="module")
def release():
    if not (OLD / "built").exists():
        shutil.rmtree(OLD, ignore_errors=True)
        OLD.mkdir()
        subprocess.run(f"""git -C {ROOT} archive {RELEASE} | tar x &&
            tests/vm/run --kernel 6.1 --no-pmu --build-only &&
            for name in budget scheduler; do
                cc -O1 -Iinclude -o $name examples/$name.c -Lbuild/lib -libudget || exit
            done && touch built""", shell=True, cwd=OLD, check=True)


@contextlib.contextmanager
def old_module(guest):
    guest.check(f"rmmod ibudget && insmod {OLD}/build/kmod/6.1/ibudget.ko")
    try:
        yield
    finally:
        guest.check('rmmod ibudget && insmod "$IBUDGET_MODULES/ibudget.ko"')


@pytest.mark.parametrize("name", COMMANDS)
def test_its_recordings_replay(release, guest, scratch, name):
    with old_module(guest):
        recorded = record(guest, scratch / "s", COMMANDS[name], "--quantum", 20000,
                          prefix=OLD_TOOL, timeout=600)
        # Today's tool would have drawn a key.
        assert recorded.status == 0 and "\nkey " not in (scratch / "s").read_text()
    assert_same_run(replay(guest, scratch / "s", timeout=600), recorded, scratch / "s")


@pytest.mark.parametrize("command", [["budget"], ["scheduler", 500, program("races/correct")]],
                         ids=["budget", "scheduler"])
def test_programs_built_against_its_library_run_unchanged(release, guest, command):
    def run_with(build):
        return guest.run(["env", f"LD_LIBRARY_PATH={build}/lib", OLD / command[0], *command[1:]])

    with old_module(guest):
        before = run_with(OLD / "build")
    assert before.status == 0 and before.stdout + before.stderr
    assert run_with(BUILD) == before
