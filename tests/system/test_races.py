# SPDX-License-Identifier: GPL-2.0
"""ibudget races. The oracles are the marks in each program's source, and ThreadSanitizer."""

import json
import os
import re
import shutil
import subprocess

import pytest

from cli import ONE_GUEST, assert_error
from guest import ROOT, program
from searches import sliced, within

PROGRAMS = ROOT / "tests/programs"
CORPUS = {path.stem: path for path in sorted((PROGRAMS / "data_races").iterdir())
          if path.suffix != ".h"}
# Their racing accesses are never both next, since one thread runs at a time.
ONLY_BY_MEMORY_ORDER = ["flag_relaxed", "spinlock_relaxed"]
RACY = [name for name in CORPUS if name not in ONLY_BY_MEMORY_ORDER]
# ThreadSanitizer does not see libgomp's locks, and Rust has it only in nightly builds.
JUDGED = [name for name in RACY if not name.startswith(("omp_", "rust_"))]
pytestmark = pytest.mark.guests(ONE_GUEST)


def races(guest, scratch, *arguments):
    result = guest.run(within(scratch, "ibudget", "races", "--json", *arguments), timeout=900)
    assert result.stderr.endswith("}\n"), result
    return result.status, json.loads(result.stderr.splitlines()[-1])


def built(name, scratch):
    if CORPUS[name].suffix != ".rs":
        return program(f"data_races/{name}")
    subprocess.check_call(["rustc", "-g", "-O", "-o", scratch / name, CORPUS[name]])
    return scratch / name


def marked(source, mark="RACE"):
    return {number for number, line in enumerate(source.read_text().splitlines(), 1)
            if re.search(rf"(/\*|//) {mark}\b", line)}


def lines_of(access, source):
    return {frame["line"] for frame in access["stack"]
            if os.path.basename(frame["file"] or "") == source.name}


def assert_just(report, source, lines):
    """Each access that is reported is made by one of these lines, and each of these makes one."""
    accesses = [lines_of(access, source) & lines
                for race in report["races"] for access in race["accesses"]]
    assert all(accesses) and set().union(*accesses) == lines, report["races"]
    assert (report["unsure"], report["unconfirmed"], report["untried"]) == ([], 0, 0)


def assert_replays(guest, scratch, race):
    result = guest.run(within(scratch, "ibudget", "replay", "--json", race["schedule"]))
    assert result.status == 0, result


@pytest.mark.parametrize("name", sliced(RACY, []))
def test_each_racing_line_is_reported_and_no_other(guest, scratch, name):
    status, report = races(guest, scratch, built(name, scratch))
    assert status == 1
    assert_just(report, CORPUS[name], marked(CORPUS[name]))
    for race in report["races"]:
        assert_replays(guest, scratch, race)


@pytest.mark.parametrize("name", sliced(CORPUS, []))
def test_a_correct_twin_has_no_race(guest, scratch, name):
    status, report = races(guest, scratch, built(name, scratch), "fixed")
    assert (status, report["races"], report["unsure"], report["untried"]) == (0, [], [], 0)
    assert not list(scratch.glob("*.sched"))


@pytest.mark.parametrize("name", sliced(JUDGED, []))
def test_thread_sanitizer_reports_only_the_marked_lines(guest, scratch, name):
    source = CORPUS[name]
    subprocess.check_call(["g++" if source.suffix == ".cc" else "gcc", "-g", "-O1", "-D_GNU_SOURCE",
                           "-fsanitize=thread", "-w", f"-I{PROGRAMS}", "-o", scratch / name,
                           source])
    text = guest.run(["setarch", "-R", scratch / name], timeout=300).stderr
    stacks = re.findall(r"^  (?:Previous )?(?:atomic )?(?:read|write) of size.*\n((?:    #.*\n)+)",
                        text, re.M | re.I)
    assert stacks, text
    for stack in stacks:
        assert marked(source) & set(map(int, re.findall(rf"{source.name}:(\d+)", stack))), text


def test_a_race_within_one_instruction_is_told_in_full(guest, scratch):
    source = CORPUS["one_instruction"]
    [line] = marked(source)
    (scratch / "one_instruction-race-1.sched").write_text("mine")
    result = guest.run(within(scratch, "ibudget", "races", "--runs", 3, built(source.stem, None)),
                       timeout=300)
    access = (r"  T[23] is about to (read 0|write 1 over 0) \(\d bytes\)\n"
              rf"      \w+ \(one_instruction\.c:{line}\)\n(      .*\n)+")
    assert result.status == 1
    assert re.match(rf"ibudget: data race on \w+\n{access}{access}"
                    r"  in either order the run ends with exit 0, with the same output\n"
                    r"  debug it: ibudget replay --gdb one_instruction-race-2\.sched\n\n"
                    r"ibudget: 1 data race in 3 runs", result.stderr), result
    assert (scratch / "one_instruction-race-1.sched").read_text() == "mine"


@pytest.mark.parametrize("clock", sliced(["none", "instructions"], ["none"]))
def test_a_witness_ends_with_both_threads_in_front_of_their_accesses(guest, scratch, clock):
    """Whichever thread a further line lets go first decides how the program ends."""
    status, report = races(guest, scratch, "--runs", 3, "--clock", clock,
                           program("meetings/bare"), "picky")
    [pair] = report["unsure"]
    assert (status, report["races"], pair["variable"], pair["before"]) == (1, [], "word", 3)
    assert pair["endings_differ"]
    witness = scratch / pair["schedule"]
    lines = guest.check(["cat", witness])
    shutil.copy(f"{witness}.inputs", scratch / "longer.sched.inputs")
    for access, order in zip(pair["accesses"], pair["orders"]):
        value, end = (7, 0) if access["write"] else (3, 1)
        assert (access["value"], order["exit_code"]) == (value, end)
        other = "T3" if access["thread"] == "T2" else "T2"
        (scratch / "longer.sched").write_text(f"{lines}run {access['thread']} 1\nrun {other} 1\n")
        assert guest.run(["ibudget", "replay", scratch / "longer.sched"]).status == end


@pytest.mark.stress
def test_an_unsure_pair_does_not_count_if_its_orders_end_alike(guest, scratch):
    status, report = races(guest, scratch, program("meetings/bare"))
    [pair] = report["unsure"]
    assert (status, report["found"], pair["endings_differ"]) == (0, False, False)
    assert [access["kind"] for access in pair["accesses"]] == ["unknown"] * 2


def test_of_many_atomic_accesses_only_that_with_a_plain_rival_is_a_race(guest, scratch):
    source = PROGRAMS / "meetings/lock_free.c"
    status, report = races(guest, scratch, program("meetings/lock_free"), "mixed")
    assert status == 1
    assert_just(report, source, marked(source))
    assert {access["kind"] for access in report["races"][0]["accesses"]} == {"plain", "atomic"}


@pytest.mark.parametrize("name", sliced(["lock_free", "directives", "containers"], []))
def test_correct_code_with_no_lock_has_no_race(guest, scratch, name):
    status, report = races(guest, scratch, program(f"meetings/{name}"))
    assert (status, report["races"], report["unsure"], report["untried"]) == (0, [], [], 0)
    assert report["pairs"]


@pytest.mark.stress
@pytest.mark.parametrize("flags", ["gcc -O0", "clang -O0", "clang -O2", "gcc -O2 -static",
                                   "gcc -O2 -fno-plt -gdwarf-4"])
def test_other_builds_are_told_apart_alike(guest, scratch, flags):
    source = PROGRAMS / "meetings/lock_free.c"
    subprocess.check_call([*flags.split(), "-g", "-pthread", f"-I{PROGRAMS}", "-o", scratch / "a",
                           source])
    assert_just(races(guest, scratch, scratch / "a", "mixed")[1], source, marked(source))


@pytest.mark.stress
def test_a_source_that_has_changed_is_not_believed(guest, scratch):
    source = scratch / "changed.c"
    shutil.copy(PROGRAMS / "meetings/lock_free.c", source)
    subprocess.check_call(["gcc", "-g", "-O2", "-pthread", f"-I{PROGRAMS}", "-o", scratch / "a",
                           source])
    source.write_text("plain = 1;\n" * 100)
    os.utime(source, (0, (scratch / "a").stat().st_mtime + 3600))
    status, report = races(guest, scratch, scratch / "a")
    assert (status, report["races"]) == (0, [])
    assert "progress" in [pair["variable"] for pair in report["unsure"]]


@pytest.mark.parametrize("shape", sliced(["nap", "edge", "free", "lucky", "late", "processes"], []))
def test_a_race_of_this_shape_is_found(guest, scratch, shape):
    source = PROGRAMS / "meetings/shapes.c"
    status, report = races(guest, scratch, program("meetings/shapes"), shape)
    [race] = report["races"]
    assert (status, race["outputs_differ"]) == (1, shape == "nap")
    assert_just(report, source, marked(source, shape))
    assert_replays(guest, scratch, race)


@pytest.mark.stress
def test_the_number_of_jobs_changes_nothing(guest, scratch):
    reports = []
    for jobs in 1, 3:
        (scratch / str(jobs)).mkdir()
        (scratch / str(jobs)).chmod(0o777)
        reports.append(races(guest, scratch / str(jobs), "-j", jobs,
                             built("seqlock_plain", scratch))[1] | {"seconds": None})
    assert len(reports[0]["races"]) > 1
    assert reports[0] == reports[1]


@pytest.mark.stress
def test_xz_is_searched_in_bounded_memory(guest, scratch):
    (scratch / "text").write_text("".join(f"{i * i}\n" for i in range(20000)))
    result = guest.run(f"cd {scratch}; ulimit -v 2000000; "
                       "ibudget races --json -- xz -0 -T2 --block-size=64K -c text", timeout=1800)
    report = json.loads(result.stderr.splitlines()[-1])
    assert (result.status, report["races"], report["threads"]) == (0, [], 3)
    assert report["pairs"] > 10


@pytest.mark.stress
def test_what_gives_no_verdict_is_an_error(guest, scratch):
    assert_error(guest.run(["ibudget", "races", "--directory", scratch / "none", "true"]), 125,
                 "No such file", "--directory")
    assert_error(guest.run(["ibudget", "races", "--directory", scratch, "--runs", 1,
                            program("meetings/bare")]), 125, "no verdict", "--runs")
