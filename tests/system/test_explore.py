# SPDX-License-Identifier: GPL-2.0
"""ibudget explore. Each buggy program's first comment is the oracle for how it fails."""

import json
import pathlib
import re
import subprocess

import pytest

import arch
from cli import ONE_GUEST, assert_error
from guest import ROOT, program
from schedules import FAILED, INSIDE, OUTSIDE, line_of, turns
from searches import explore, sliced


def sources_in(*directories):
    return {f"{path.parent.name}/{path.stem}": path.read_text()
            for directory in directories
            for path in sorted((ROOT / "tests/programs" / directory).glob("*.c*"))
            if path.stem != "correct"}


SOURCES = sources_in("races", "bugs")
KINDS = sources_in("kinds", "more_bugs")
TWINS = [*(name for name in SOURCES if name.startswith("bugs/")), *KINDS]
# These fail only if a thread that could run is kept waiting for a second.
STALLS = ["races/order_violation", "bugs/ignored_timeout"]
QUICK = ["races/order_violation", "bugs/shared_memory", "bugs/torn_stripped"]
ENDS = {"exit 1": ("exited", 1, None), "SIGABRT": ("signalled", None, 6),
        "SIGSEGV": ("signalled", None, 11), "deadlock": ("deadlock", None, None),
        "limit": ("limit", None, None)}
FEWEST = {"races/aba": 2, "bugs/three_preemptions": 3, "bugs/ten_threads": 9}
LOST_UPDATE = program("races/lost_update")
LONG_WAIT = program("schedules/long_wait")
pytestmark = pytest.mark.guests(ONE_GUEST)


def end_of(name):
    return re.search(rf":[\s*]+({'|'.join(ENDS)})\.", {**SOURCES, **KINDS}[name])[1]


@pytest.mark.parametrize("name", sliced(SOURCES, QUICK))
def test_a_bug_is_found_and_its_schedule_replays(guest, scratch, scale, name):
    result, report = explore(guest, scratch / "s", *["--max-delay", "3s"] * (name in STALLS),
                             program(name))
    end = end_of(name)
    assert (result.status, report["found"], report["replays"]) == (1, True, 3)
    assert (report["outcome"], report["exit_code"], report["signal"]) == ENDS[end]
    assert report["preemptions"] <= FEWEST.get(name, 1)
    if end != "limit":
        # Not the kind of stdout that the search had.
        guest.check(f"""for i in $(seq {scale(1, 100) if name.startswith("races/") else 1}); do
                            ibudget replay --check {scratch}/s >/dev/null || exit; done""",
                    timeout=600)


@pytest.mark.parametrize("name", sliced(KINDS, ["kinds/inside_libc"]))
def test_each_kind_of_bug_is_found_within_200_runs(guest, scratch, name):
    result, report = explore(guest, scratch / "s", "--runs", 200, program(name))
    assert (result.status, report["plain"], report["replays"]) == (1, False, 3)
    assert (report["outcome"], report["exit_code"], report["signal"]) == ENDS[end_of(name)]


@pytest.mark.stress
def test_a_sanitizers_report_is_heard_out(guest, scratch):
    result, report = explore(guest, scratch / "s", "--only-find", program("kinds/sanitized_free"))
    assert (report["outcome"], report["exit_code"]) == ("exited", 1)
    assert "SUMMARY: AddressSanitizer: heap-use-after-free" in result.stderr


@pytest.mark.parametrize("name", sliced(STALLS, QUICK))
def test_a_bug_that_needs_a_delay_of_a_second_is_a_stall(guest, scratch, scale, name):
    result, report = explore(guest, scratch / "s", "--runs", scale(15, 200), program(name))
    [stall] = report["stalls"]
    assert (result.status, stall["option"]) == (0, "--max-delay 1s")
    assert (stall["outcome"], stall["exit_code"], stall["signal"]) == ENDS[end_of(name)]
    guest.check(["ibudget", "replay", "--check", stall["schedule"]])


@pytest.mark.parametrize("name", sliced([*TWINS, "races/correct"], ["races/correct"]))
def test_a_correct_program_raises_no_alarm(guest, scratch, scale, name):
    runs = scale(8, 500)
    result, report = explore(guest, scratch / "s", "--runs", runs, "-j", 2, program(name), "fixed")
    assert (result.status, report["found"], report["runs"]) == (0, False, runs)
    assert not (scratch / "s").exists()


@pytest.mark.stress
@pytest.mark.parametrize("seed", range(2, 7))
@pytest.mark.parametrize("name", ["races/aba", "bugs/three_preemptions", "bugs/stolen_wakeup"])
def test_the_hardest_bugs_do_not_depend_on_the_seed(guest, scratch, name, seed):
    _, report = explore(guest, scratch / "s", "--seed", seed, "-j", 2, program(name))
    assert (report["preemptions"], report["replays"]) == (FEWEST.get(name, 1), 3)


@pytest.mark.parametrize("seed", sliced(range(1, 6), [1]))
def test_a_failure_that_needs_no_preemption_has_none(guest, scratch, seed):
    _, report = explore(guest, scratch / "s", "--seed", seed, program("schedules/start_order"))
    assert (report["preemptions"], report["plain"], report["replays"]) == (0, False, 3)


def source_at(guest, binary, addresses):
    """The statement at each address of a pinned run, according to addr2line."""
    maps = guest.check(["setarch", "-R", "head", "-1", "/proc/self/maps"])
    offsets = [hex(int(address, 16) - int(maps.split("-")[0], 16)) for address in addresses]
    places = subprocess.check_output(
        [arch.OBJDUMP.replace("objdump", "addr2line"), "-e", binary, *offsets], text=True)
    return [(ROOT / path).read_text().splitlines()[int(line) - 1].strip()
            for path, line in re.findall(r"^(.*):(\d+)", places, re.M)]


@pytest.mark.parametrize("name, sites", [
    ("schedules/one_site_pair", ["word = 1;", "(void)word;"]),
    ("bugs/fork_while_locked",
     ["pthread_mutex_lock(&lock);", "entries++;", "pthread_mutex_unlock(&lock);"]),
    ("kinds/unjoined", ["while (!is_done)", "is_done = true;", "*page = 1;",
                        "munmap((void *)page, 4096);"]),
])
@pytest.mark.random_addresses
def test_the_plain_run_finds_the_sites(guest, scratch, name, sites):
    _, report = explore(guest, scratch / "s", "--runs", 1, program(name))
    assert report["sites"] == len(sites)
    assert source_at(guest, program(name), report["site_addresses"]) == sites


@pytest.mark.parametrize("seed", sliced(range(1, 9), [1]))
def test_a_race_that_is_buried_in_a_long_run(guest, scratch, seed):
    _, report = explore(guest, scratch / "s", "--seed", seed, "--runs", 30, "-j", 2,
                        "--margin", 1000, program("schedules/buried"))
    assert (report["exit_code"], report["preemptions"], report["replays"]) == (1, 1, 3)
    assert report["sites"] > 500
    assert "total" in [turn.get("variable") for turn in report["turns"]]


def test_the_report_explains_the_failure(guest, scratch):
    result = guest.run(f"cd {scratch}; touch lost_update.sched; ibudget explore {LOST_UPDATE}",
                       timeout=300)
    lines = result.stderr.splitlines()
    assert (result.status, result.stdout) == (1, "tally 1\n")
    assert re.fullmatch(r"ibudget: run \d+ ends with exit 1; reduced to 1 preemption; "
                        r"replayed 3 of 3 times", lines[0])
    store = line_of("lost_update.c", "tally = ")
    thread = re.fullmatch(rf"  (T[23]) preempted at count_one\+0x\w+ \({store}\), "
                          "about to use tally", lines[1])[1]
    assert lines[3].split() == ["T1", "T2", "T3"]
    assert lines[3].index(thread) in [line.find(f"preempted {store}") for line in lines[4:]]
    assert lines[-1] == "  debug it: ibudget replay --gdb lost_update-2.sched"


def test_cplusplus_is_explained_in_the_users_own_names_and_lines(guest, scratch):
    result = guest.run(["ibudget", "explore", "--schedule", scratch / "s",
                        program("bugs/empty_then_pop")], timeout=300)
    source = SOURCES["bugs/empty_then_pop"].splitlines()
    found = re.search(r"preempted at \(anonymous namespace\)::\w+\+0x\w+ "
                      r"\(empty_then_pop\.cc:(\d+)\), about to use \(anonymous namespace\)::guard",
                      result.stderr)
    assert found, result
    # Between the end of empty() and the lock in pop().
    assert source.index("\treturn jobs.empty();") < int(found[1]) <= source.index("int pop()") + 3


@pytest.mark.stress
def test_jobs_change_nothing_and_seeds_do(guest, scratch):
    def search(name, *arguments):
        _, report = explore(guest, scratch / name, *arguments, program("races/deadlock"))
        return report["runs"], report["instructions"], turns(scratch / name)

    for seed in range(1, 4):
        assert (search("one", "--seed", seed) == search("three", "--seed", seed, "-j", 3)
                != search("other", "--seed", 100 + seed, "-j", 2))


def test_a_program_that_always_fails_is_reported_as_such(guest, scratch):
    result = guest.run(["ibudget", "explore", "--schedule", scratch / "it's", "sh", "-c",
                        "echo out; echo err >&2; exit 3"])
    assert (result.status, result.stdout) == (1, "out\n")
    assert result.stderr.startswith("err\nibudget: the program ends with exit 3 under the plain")
    assert result.stderr.endswith(f"--gdb '{scratch}/it'\\''s'\n")


def test_the_limit_is_a_failure(guest, scratch):
    _, report = explore(guest, scratch / "s", "--limit", "2M", OUTSIDE, "endless")
    assert (report["outcome"], report["plain"], report["replays"]) == ("limit", True, 3)


def test_from_leaves_alone_what_comes_before(guest, scratch):
    result, report = explore(guest, scratch / "s", "--from", line_of("lost_update.c", "printf"),
                             "--runs", 6, LOST_UPDATE)
    assert (result.status, result.stdout, report["sites"]) == (0, "", 0)
    assert explore(guest, scratch / "s", "--from", "count_one", LOST_UPDATE)[1]["found"]


def test_ctrl_c_reports_what_was_covered(guest, scratch):
    result = guest.run(["timeout", "--preserve-status", "-s", "INT", 2, "ibudget", "explore",
                        "--schedule", scratch / "s", "-j", 2, INSIDE, "mutexes"])
    assert (result.status, result.stdout) == (130, "")
    assert re.match(r"ibudget: interrupted: no failure in \d+ runs? .*\n.*does not show",
                    result.stderr)
    guest.check("while pgrep -x inside; do sleep 0.1; done", timeout=5)


def test_ctrl_c_during_the_reduction_keeps_the_failure(guest, scratch, real_ids):
    # The first run after the first failure interrupts its own search.
    (scratch / "run").write_text(f"""
        read state <state; read search <pid
        [ $state != failed ] || {{ echo told >state; kill -INT $search; }}
        {program("bugs/check_then_act")} && exit
        [ $state != new ] || echo failed >state
        exit 1""")
    result = guest.run(f"""cd {scratch}; echo new >state; echo $$ >pid
                           exec ibudget explore --json -o report --schedule s sh run""",
                       timeout=600)
    report = json.loads((scratch / "report").read_text())
    assert (result.status, report["interrupted"], report["found"]) == (1, True, True)
    assert report["schedule"] == "s" and turns(scratch / "s")


@pytest.mark.parametrize("call", ["pause", "sigsuspend", "sigwait", "poll", "select", "epoll",
                                  "timer_deleted", "timer_of_a_child", "timer_before_exec"])
def test_a_wait_that_only_a_signal_could_end_is_a_deadlock(guest, scratch, call):
    _, report = explore(guest, scratch / "s", "--hang", "0.5s", LONG_WAIT, call, timeout=120)
    assert (report["outcome"], report["plain"], report["replays"]) == ("deadlock", True, 3)
    guest.check(f"ibudget replay --check {scratch}/s")


@pytest.mark.parametrize("call", ["select", "epoll", "epoll_moved"])
def test_a_wait_for_input_is_no_deadlock(guest, scratch, call):
    guest.check(f"""fifo=$(mktemp -u); mkfifo $fifo
                    (until pgrep -x long_wait >&2; do sleep 0.1; done; sleep 1; echo) >$fifo &
                    ibudget explore --schedule {scratch}/s {LONG_WAIT} {call} $fifo 3<$fifo""")


@pytest.mark.parametrize("call", ["timer_beside_a_cancelled", "timer_and_alarm_before_exec"])
def test_a_wait_for_a_timer_is_no_deadlock(guest, scratch, call):
    guest.check(f"ibudget explore --runs 2 --schedule {scratch}/s {LONG_WAIT} {call}")


def test_only_finding_needs_no_place_to_write(guest):
    assert explore(guest, pathlib.Path("/proc/s"), "--only-find", LOST_UPDATE)[1]["found"]


def test_each_run_reads_a_file_on_stdin_anew(guest, scratch):
    (scratch / "in").write_text("line\n")
    guest.check(f"ibudget explore --runs 3 --schedule {scratch}/s {OUTSIDE} input <{scratch}/in")


@pytest.mark.parametrize("arguments, status, cause", [
    (["/nonexistent"], 127, "not found"),
    (["--from", "nowhere", LOST_UPDATE], FAILED, "no function 'nowhere'"),
    (["--from", "abort", LOST_UPDATE], FAILED, "never came to abort"),
    (["--time", "soon", "true"], FAILED, "not a length of time"),
    (["--hang", "0", "true"], FAILED, "more than 0"),
    (["--max-delay", "-1s", "true"], FAILED, "not a length of time"),
    (["--reduce-time", "", "true"], FAILED, "not a length of time"),
    (["-j", "0", "true"], FAILED, "too few"),
    (["--no-pin", "true"], FAILED, "drop --no-pin"),
    (["--strict", "true"], FAILED, "drop --strict"),
])
def test_errors(guest, scratch, arguments, status, cause):
    assert_error(guest.run(["ibudget", "explore", "--schedule", scratch / "s", *arguments]),
                 status, cause)
