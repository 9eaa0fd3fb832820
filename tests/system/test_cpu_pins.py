# SPDX-License-Identifier: GPL-2.0
"""What the CPU tells a program under a schedule of format 2."""

import re
import shlex
import shutil
import subprocess

import pytest

from counters import CORRECTABLE, EVERY_EXCEPTION, OWN_CACHE, faulty
from guest import ARCH, program
from schedules import FAILED, assert_same_run, record, replay
from test_gdb import divergences, replay_in_gdb, values

ASKS = program("pins/asks")
LIBRARY = program("pins/library")
SEQUENCES = program("pins/sequences")
EVERYWHERE = [ASKS, "everywhere", LIBRARY]
# A fact of the processor, an edit of it, and what the program then prints or the tool says.
IDENTITY, OTHER_IDENTITY, PRINTED, FEATURE, BIT, FEATURE_NAME = {
    "x86_64": ("80000002", "64636261", "abcd", "80000001", (2, 16), "fma4"),
    "arm64": ("hwcap", "3", "3", "hwcap", (0, 22), "sve"),
}[ARCH]


def written(path, command, *lines, version=2):
    path.write_text("\n".join([f"ibudget-schedule {version}", f"command {shlex.join(command)}",
                               *lines, ""]))
    return path


def fact(path, name):
    return re.search(rf"^processor.* {name}=(\S+)", path.read_text(), re.M)[1]


def with_fact(path, name, value):
    """A schedule with the command and the processor of `path`, but for one fact."""
    lines = [line.replace(f" {name}={fact(path, name)}", f" {name}={value}")
             for line in path.read_text().splitlines()
             if line.startswith(("ibudget-schedule", "command", "processor"))]
    edited = path.with_suffix(".edited")
    edited.write_text("\n".join([*lines, ""]))
    return edited


def test_questions_get_the_same_answers_again(guest, scratch):
    path = scratch / "s"
    recorded = record(guest, path, EVERYWHERE, "--quantum", "3000")
    assert (recorded.status, recorded.report["risks"]) == (0, []), recorded
    lines = [line.split() for line in recorded.stdout.splitlines()]
    assert sorted(line[0] for line in lines) == ["child", "library", "main", "thread"]
    assert len({line[2] for line in lines[:3]}) == 3
    assert_same_run(replay(guest, path, "--strict"), recorded, path)


@pytest.mark.stress
@pytest.mark.parametrize("knobs", [{}, CORRECTABLE, EVERY_EXCEPTION][:3 if ARCH == "x86_64" else 1],
                         ids=lambda knobs: "_".join(knobs) or "plain")
def test_each_counter_counts_them_as_stepping_does(guest, scratch, knobs):
    path = scratch / "s"
    prefix = ["sh", "-c", f'{OWN_CACHE} exec "$@"', "sh"]
    with faulty(guest, **knobs):
        recorded = record(guest, path, EVERYWHERE, "--engine", "pmu", prefix=prefix)
    assert recorded.status == 0 and recorded.report["exact"], recorded
    assert_same_run(replay(guest, path, "--engine", "step", timeout=300), recorded, path)


def test_the_counter_keeps_virtual_time(guest, scratch):
    result = replay(guest, written(scratch / "s", [ASKS, "rate"]))
    assert result.stdout.split() == ["3600001", "3600001"], result


def test_format_1_gets_the_real_cpu(guest, scratch):
    path = written(scratch / "s", [ASKS, "library", LIBRARY], version=1)
    assert int(replay(guest, path).stdout.split()[1]) < int(replay(guest, path).stdout.split()[1])


def test_the_saved_processor_is_shown_or_refused(guest, scratch):
    path = scratch / "s"
    recorded = record(guest, path, [ASKS, "identity"])
    shown = replay(guest, with_fact(path, IDENTITY, OTHER_IDENTITY))
    assert shown.stdout.splitlines()[0] == PRINTED != recorded.stdout.splitlines()[0], shown

    words = [int(word, 16) for word in fact(path, FEATURE).split(",")]
    words[BIT[0]] |= 1 << BIT[1]
    edited = with_fact(path, FEATURE, ",".join(f"{word:x}" for word in words))
    refused = guest.run(["ibudget", "replay", edited])
    assert (refused.status, refused.stdout) == (FAILED, ""), refused
    assert f"{edited}:3: this CPU lacks what the recording's had: {FEATURE_NAME};" in refused.stderr


@pytest.mark.stress
def test_the_auxiliary_vector_is_saved_too(guest, scratch):
    path = scratch / "s"
    record(guest, path, [ASKS, "identity"])
    assert replay(guest, with_fact(path, "minsigstksz", "12340")).stdout.split()[-1] == "12340"
    for value, complaint in ("10", "small_signal_frames"), ("1,,2", "is no fact of a processor"):
        refused = guest.run(["ibudget", "replay", with_fact(path, "minsigstksz", value)])
        assert refused.status == FAILED and complaint in refused.stderr, refused


def test_affinity_is_virtual(guest, scratch):
    result = replay(guest, written(scratch / "s", [ASKS, "affinity"], "cpus 70"), "--strict")
    assert result.status == 0, result


def test_a_preempted_sequence_is_aborted_alike_each_time(guest, scratch):
    path = scratch / "s"
    recorded = record(guest, path, [SEQUENCES, "2"], "--seed", "1", "--quantum", "1000")
    assert recorded.status == 0 and int(recorded.stdout) > 0, recorded
    assert_same_run(replay(guest, path, "--strict"), recorded, path)


@pytest.mark.stress
def test_no_stop_aborts_a_sequence_while_no_other_thread_runs(guest, scratch):
    path = written(scratch / "s", [SEQUENCES, "0"], "run T1 until add_all", *["run T1 7"] * 40)
    result = replay(guest, path, "--engine", "step")
    assert (result.status, result.stdout) == (0, "0\n"), result


def test_a_program_outlives_a_tool_that_is_killed(guest, scratch):
    path = written(scratch / "s", [ASKS, "outlive"])
    output = guest.check(f"""sh -c 'echo $$; exec ibudget replay {path}' |
                             {{ read pid; read line; echo $line; kill -KILL $pid; cat; }}""")
    assert output == "pinned\nreleased\n"


@pytest.mark.stress
def test_a_damaged_or_stale_scan_is_made_again(guest, scratch):
    library = shutil.copy(LIBRARY, scratch)
    path = written(scratch / "s", [ASKS, "library", library])
    prefix = ["env", f"XDG_CACHE_HOME={scratch}"]
    first = replay(guest, path, prefix=prefix).stdout
    notes = subprocess.check_output(["readelf", "--notes", library], text=True)
    entry = scratch / "ibudget" / (re.search(r"Build ID: (\w+)", notes)[1] + ".sites")
    good = entry.read_bytes()
    for damaged in b"", good[:-8], good[:-1] + b"\1":
        entry.write_bytes(damaged)
        assert (replay(guest, path, prefix=prefix).stdout, entry.read_bytes()) == (first, good)
    guest.check(["touch", "--date", "yesterday", library])
    assert replay(guest, path, prefix=prefix).stdout == first and entry.read_bytes() != good


@pytest.mark.stress
def test_code_that_cannot_be_told_from_data_is_a_risk(guest, scratch):
    library = scratch / "bare"
    objcopy = "objcopy" if ARCH == "x86_64" else "aarch64-linux-gnu-objcopy"
    subprocess.run([objcopy, "-R", ".eh_frame*", LIBRARY, library], check=True)
    result = replay(guest, written(scratch / "s", [ASKS, "library", str(library)]))
    assert result.status == 0 and any(str(library) in risk for risk in result.report["risks"])


@pytest.mark.stress
def test_a_setuid_file_of_the_same_user_is_pinned_too(guest, scratch):
    guest.check(f"install -m 4755 {ASKS} /tmp/asks")
    result = replay(guest, written(scratch / "s", ["env", "/tmp/asks", "rate"]))
    guest.check("rm /tmp/asks")
    assert result.stdout.split() == ["3600001", "3600001"], result


@pytest.mark.stress
def test_gdb_steps_over_a_question(guest, scratch):
    path = scratch / "s"
    recorded = record(guest, path, [ASKS, "library", LIBRARY])
    result = replay_in_gdb(guest, path, "set breakpoint pending on", "break read_there", "continue",
                           "print $icount", "stepi 4", "print $icount", "continue")
    assert int(values(result)[1]) - int(values(result)[0]) == 4, result
    assert recorded.stdout in result.stdout and not divergences(result), result
