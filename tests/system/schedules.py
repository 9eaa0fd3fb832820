# SPDX-License-Identifier: GPL-2.0
"""What the tests of schedules share."""

import dataclasses
import json
import shlex

from guest import BUILD, GUEST_BUILD, ROOT, program

RACES = ROOT / "tests/programs/races"
INSIDE = program("schedules/inside")
OUTSIDE = program("schedules/outside")
DEADLOCK = 123
FAILED = 125
# A short tail keeps these tests quick, and still covers the longest block that QEMU runs.
MARGIN = ["--margin", "600"]


@dataclasses.dataclass
class Run:
    status: int
    stdout: str
    stderr: str
    report: dict


def run(guest, *arguments, prefix=(), **options):
    command = ["ibudget", arguments[0], "--json", *MARGIN, *arguments[1:]]
    result = guest.run([*prefix, *command], **options)
    assert result.stderr.endswith("}\n"), result
    return Run(result.status, result.stdout, result.stderr,
               json.loads(result.stderr.splitlines()[-1]))


def record(guest, path, command, *arguments, **options):
    return run(guest, "record", "--schedule", path, *arguments, "--", *command, **options)


def replay(guest, path, *arguments, **options):
    return run(guest, "replay", *arguments, path, **options)


def write(path, command, *lines):
    words = shlex.join(str(word) for word in command)
    path.write_text("\n".join(["ibudget-schedule 1", f"command {words}", *lines, ""]))
    return path


def hand_written(name):
    """The schedule of a program in races/, for the build of it that this guest runs."""
    if GUEST_BUILD == BUILD:
        return RACES / f"{name}.sched"
    path = GUEST_BUILD / f"{name}.sched"
    path.write_text((RACES / path.name).read_text().replace(
        "command build/", f"command {GUEST_BUILD.relative_to(ROOT)}/"))
    return path


def turns(path):
    """Each turn of a file, less its hash, which covers the odd register with a thread's id."""
    return [line.split(" hash ")[0] for line in path.read_text().splitlines()
            if line.startswith(("run ", "timeout "))]


def assert_same_run(replayed, recorded, path):
    assert (replayed.status, replayed.stdout) == (recorded.status, recorded.stdout), replayed
    for key in ("outcome", "turns", "instructions", "exact", "risks"):
        assert replayed.report[key] == recorded.report[key], key
    assert replayed.report["landmarks"] == sum(" at " in turn for turn in turns(path))


def line_of(name, text):
    lines = (RACES / name).read_text().splitlines()
    return f"{name}:{next(number for number, line in enumerate(lines, 1) if text in line)}"
