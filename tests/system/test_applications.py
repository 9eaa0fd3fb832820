# SPDX-License-Identifier: GPL-2.0
"""Real applications are recorded, replay from a restored directory, and pass a search."""

import dataclasses
import json
import os
import shlex

import pytest

import workspace
from guest import MAIN, ROOT, program
from workspace import REPORT, SCHEDULE

SOURCES = ROOT / "tests/programs/applications"
TEMPLATE = f"{workspace.HOME}/template"
RESTORE = f"cp -R {TEMPLATE}/. ."
QUICK = bool(os.environ.get("IBUDGET_QUICK"))
SEEDS, REPLAYS, RUNS = 5, 4, 5
PLAIN_TIMEOUT = 120
# A run under a schedule has this long, and some multiple of its plain time.
LEAST_TIMEOUT = 20
SLOWDOWN = 10
# Each run of a search has a copy of its own to write in, and fails unless its output is right.
IN_A_COPY = f"""
rm -rf copy && cp -R {TEMPLATE} copy && output=$(cd copy && "$@") && rm -rf copy &&
    test "$output" = "$0"
"""
pytestmark = pytest.mark.guests("6.12x1")


@dataclasses.dataclass
class Application:
    command: list
    output: str | None  # None where only a plain run can tell
    setup: str = ""
    writes: bool = False


def copy(name):
    return f"cp {shlex.quote(str(SOURCES / name))} ."


def squares(last):
    return sum(number**2 for number in range(1, last + 1))


APPLICATIONS = {
    "redis": Application(["./redis.sh"], "OK\n1\nqueue\njob\n50\n0\nOK\n", copy("redis.sh"), True),
    "git": Application(
        ["sh", "-c", "git gc -q && git fsck --no-progress && "
                     "git count-objects -v | grep -E '^(count|in-pack|packs):'"],
        "count: 0\nin-pack: 60\npacks: 1\n", shlex.quote(str(SOURCES / "history.sh")), True),
    "make": Application(["make", "-j4", "-f", "parts.mk"], "800\n", copy("parts.mk"), True),
    "xz": Application(["xz", "-T4", "-0", "--block-size=16KiB", "-c", "numbers"], None,
                      "seq 20000 >numbers"),
    "sqlite": Application(["./sqlite.sh"], f"20|30|{sum(range(21))}\nok\n", copy("sqlite.sh"),
                          True),
    "node": Application(["node", "workers.js"], f"{2 * squares(5)}\n", copy("workers.js")),
    "go": Application([program("applications/channels")], f"{squares(200)}\n"),
    "java": Application(["java", "-cp", program("applications"), "Pool"], f"{6 * squares(5000)}\n"),
    "asan": Application([program("applications/asan")], f"{3 * sum(range(101))}\n"),
    "tsan": Application([program("applications/tsan")], f"{3 * sum(range(101))}\n"),
}


def run_plainly(guest, application):
    """Make the template of the directory, and return a run in a copy of it."""
    workspace.forget(guest)
    guest.check(f"mkdir -p {TEMPLATE} && cd {TEMPLATE} && {application.setup or ':'}")
    plain = workspace.run(guest, RESTORE, application.command, PLAIN_TIMEOUT)
    assert plain.status == 0, f"the plain run: {plain.complaint()}"
    assert plain.stdout and application.output in (None, plain.stdout)
    print(f"the plain run took {plain.seconds:.1f} s")
    return plain


def run_tool(guest, title, timeout, command, *arguments):
    """Returns the stdout and the report of a run that has to end with status 0."""
    guest.check(["rm", "-f", REPORT])
    run = workspace.run(guest, RESTORE, ["ibudget", command, "--json", "-o", REPORT, *arguments],
                        timeout)
    report = guest.run(["cat", REPORT]).stdout
    assert run.status == 0, f"{title}: {run.complaint()}\n{report[:3000]}"
    print(f"{title} took {run.seconds:.1f} s")
    return run.stdout, json.loads(report)


@pytest.fixture
def thorough(guest, scale):
    """The other guests of `make stress` would take hours over the large counts."""
    return scale(False, guest.name == MAIN and not QUICK)


@pytest.mark.parametrize("name", [
    pytest.param(name, marks=[] if name == "xz" else pytest.mark.stress) for name in APPLICATIONS])
def test_each_replay_gives_the_plain_output(guest, thorough, name):
    application = APPLICATIONS[name]
    plain = run_plainly(guest, application)

    def expect_the_same(title, *arguments):
        stdout, report = run_tool(guest, title, LEAST_TIMEOUT + SLOWDOWN * plain.seconds,
                                  *arguments)
        assert stdout == plain.stdout, title
        assert (report["outcome"], report["risks"]) == ("exited", []), title

    for seed in range(1, 1 + (SEEDS if thorough else 1)):
        expect_the_same(f"the recording of seed {seed}", "record", "--seed", seed,
                        "--schedule", SCHEDULE, "--", *application.command)
        for replay in range(1, 1 + (REPLAYS if thorough else 1)):
            expect_the_same(f"replay {replay} of seed {seed}", "replay", SCHEDULE)


@pytest.mark.stress
@pytest.mark.parametrize("name", APPLICATIONS)
def test_a_search_raises_no_alarm(guest, thorough, name):
    application = APPLICATIONS[name]
    plain = run_plainly(guest, application)
    command = application.command
    if application.writes:
        command = ["sh", "-c", IN_A_COPY, plain.stdout.rstrip("\n"), *command]
    runs = RUNS if thorough else 2
    _, report = run_tool(guest, "the search", runs * (LEAST_TIMEOUT + SLOWDOWN * plain.seconds),
                         "explore", "--runs", runs, "--schedule", SCHEDULE, "--", *command)
    assert (report["found"], report["runs"]) == (False, runs), report
