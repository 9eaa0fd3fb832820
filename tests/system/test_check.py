# SPDX-License-Identifier: GPL-2.0
"""ibudget check. Each test edits and builds a program, and the edit gives the status."""

import json
import re
import shutil
import subprocess

import pytest

import arch
from cli import ONE_GUEST, assert_error
from guest import ROOT, program
from searches import explore, sliced, within

pytestmark = pytest.mark.guests(ONE_GUEST)
TOOLS = arch.OBJCOPY.removesuffix("objcopy")
GCC, CLANG = f"{TOOLS}gcc", f"clang --target={arch.SOURCES.name}-linux-gnu"
BUGS = ROOT / "tests/programs/bugs"
FLAKY = (ROOT / "examples/flaky.c").read_text()
COMMENT = "// A line that is new.\n"
FAILS, PASSES, NO_VERDICT = 1, 0, 125
NEVER = 'getenv("NEVER")'


def edit(text, *pairs):
    for old, new in pairs:
        assert old in text
        text = text.replace(old, new)
    return text


def build(directory, source, compiler=f"{GCC} -O0", name="app.c"):
    (directory / name).write_text(source)
    subprocess.run([*compiler.split(), "-g", "-D_GNU_SOURCE", "-include", "stdlib.h", "-pthread",
                    "-o", "app", name, *["-lstdc++"] * name.endswith(".cc")],
                   cwd=directory, check=True)


def save(guest, directory, *options):
    _, report = explore(guest, directory / "bug.sched", *options, "--", "./app")
    assert report["found"] and not report["plain"]
    return report


def check(guest, directory, *arguments, **options):
    result = guest.run(within(directory, "ibudget", "check", "--json", "bug.sched", *arguments),
                       **{"timeout": 600, **options})
    assert result.stderr.endswith("}\n"), result
    report = json.loads(result.stderr.splitlines()[-1])
    assert result.status == (FAILS if report["found"] else
                             PASSES if report["passed"] else NO_VERDICT), result
    assert bool(report["problem"]) == (result.status == NO_VERDICT), result
    return result.status, report


def places_in(directory):
    return "".join(re.findall(r"^(?:run|#:).*\n", (directory / "bug.sched").read_text(), re.M))


def assert_status(guest, directory, expected, *arguments):
    """With one run, the search of the whole program is over before it could find anything."""
    status, report = check(guest, directory, "--runs", 1, *arguments)
    assert status == expected, (report["problem"], places_in(directory))
    if expected == FAILS and report["outcome"] != "race":
        assert report["schedule"] != "bug.sched" and report["replays"] == 3
    return report


def forget_places(directory):
    """As an older release has saved it, and as it is committed: with no inputs."""
    path = directory / "bug.sched"
    text, count = re.subn(r"^#:.*\n", "", path.read_text(), flags=re.M)
    assert count
    path.write_text(text)
    (directory / "bug.sched.inputs").unlink(missing_ok=True)


# The matrix: ten bugs and more, each saved once and then checked in other builds.

MATRIX = ["at_exit.c", "bit_fields.c", "check_then_act.c", "double_checked.c", "double_free.c",
          "empty_then_pop.cc", "hidden_state.c", "lost_signal.c", "lost_wakeup.c", "reader_again.c",
          "shared_file.c", "shared_memory.c", "stolen_wakeup.c", "ten_threads.c",
          "three_preemptions.c"]
# The threads still start, and the racing code is still in the build.
CALLS_OF_THE_RACE = r"^\t+(\(\(body_fn \*\)body\)\(\)|append\(fd\)|claim\(\d\)|if \(!empty\(\)\))"


def bug(name):
    return edit((BUGS / name).read_text(), ('#include "bug.h"', (BUGS / "bug.h").read_text()))


def moved(source):
    return COMMENT * 40 + edit(source, ("\n{\n", "\n{\n" + COMMENT * 2))


def fixed(source):
    return edit(source, ("static bool is_fixed;", "enum { is_fixed = 1 };"),
                ("is_fixed = true", ""))


def unreached(source):
    source, count = re.subn(CALLS_OF_THE_RACE, rf"if ({NEVER}) \1", source, flags=re.M)
    assert count
    return (edit(source, ("int main(", "static int old_main("))
            + "int main(int argc, char **argv) { old_main(argc, argv); return 0; }\n")


@pytest.mark.stress
@pytest.mark.parametrize("name", MATRIX)
def test_a_bug_in_other_builds(guest, scratch, name):
    source = bug(name)
    build(scratch, source, name=name)
    found = save(guest, scratch)
    statuses = []
    for change, compiler in [(str, f"{GCC} -O0"), (str, f"{GCC} -O2"), (str, f"{CLANG} -O2"),
                             (fixed, f"{GCC} -O0"), (fixed, f"{CLANG} -O2"),
                             (unreached, f"{GCC} -O2")]:
        build(scratch, moved(change(source)), f"{compiler} -w", name)
        status, report = check(guest, scratch, "--runs", 1, "--reduce-time", 0)
        statuses.append(status)
        print(name, change.__name__, compiler, status, report["runs"], report["problem"])
        if status == FAILS:
            # clang sets a bit with one instruction.
            assert report["outcome"] in [found["outcome"], *["race"] * (name == "bit_fields.c")]
    assert statuses == [FAILS] * 3 + [PASSES] * 2 + [NO_VERDICT], places_in(scratch)


# One saved failure, and many edits of its program.

LOCKED = edit(FLAKY, ("#ifdef FIXED", "#if 1"))
UNCHECKED = edit(FLAKY, ("assert(balance == 0);", "assert(balance >= 0);"))
TEST, TAKE = "\tif (balance >= 100)\n", "\t\tbalance -= 100;\n"
EDITS = {
    "inlined by clang": (FAILS, COMMENT * 30 + FLAKY, f"{CLANG} -O2"),
    "locked": (PASSES, COMMENT + LOCKED, f"{GCC} -O2"),
    "no money": (NO_VERDICT, edit(FLAKY, ("balance = 100", "balance = 0")), f"{GCC} -O0"),
    "a thread comes first": (FAILS, edit(FLAKY, ("\tpthread_create(&first", (
        "\tpthread_create(&first, NULL, (void *(*)(void *))getenv, \"A\");\n"
        "\tpthread_join(first, NULL);\n\tpthread_create(&first"))), f"{GCC} -O0"),
    "half a lock": (FAILS, edit(FLAKY, (TAKE, "__sync_fetch_and_sub(&balance, 100);\n")),
                    f"{GCC} -O2"),
    "atomic": (PASSES, edit(FLAKY, (TEST + TAKE,
                                    "__sync_bool_compare_and_swap(&balance, 100, 0);\n")),
               f"{GCC} -O0"),
    "not called": (NO_VERDICT, edit(UNCHECKED, ("#else\n\twithdraw();", "#else")), f"{GCC} -O2"),
    "returns early": (NO_VERDICT, edit(UNCHECKED, (TEST, (
        f"static int calls;\ncalls++;\nif (!{NEVER})\nreturn;\n{TEST}"))), f"{GCC} -O0"),
    "compiled out": (NO_VERDICT, edit(UNCHECKED, (TEST, (
        "static int calls;\ncalls++;\nif (balance >= 100 && 0)\n"))), f"{GCC} -O0"),
    "one customer": (NO_VERDICT, edit(FLAKY, ("second, NULL, customer, &lock",
                                              'second, NULL, (void *(*)(void *))getenv, "A"')),
                     f"{GCC} -O0"),
    "no threads": (NO_VERDICT, re.sub(r"\tpthread_(create|join).*", "customer(&lock);", FLAKY),
                   f"{GCC} -O0"),
}


@pytest.fixture(scope="module")
def saved_files():
    return {}


@pytest.fixture
def overdraft(guest, scratch, saved_files):
    """The tutorial's failure, which is found once."""
    if not saved_files:
        build(scratch, FLAKY)
        save(guest, scratch)
        saved_files["bug.sched"] = (scratch / "bug.sched").read_text()
    (scratch / "bug.sched").write_text(saved_files["bug.sched"])
    return scratch


@pytest.mark.parametrize("name", sliced(EDITS, ["inlined by clang"]))
def test_an_edit(guest, overdraft, name):
    expected, source, compiler = EDITS[name]
    before = (overdraft / "bug.sched").read_text()
    build(overdraft, source, compiler)
    report = assert_status(guest, overdraft, expected, "--reduce-time", 0)
    assert (overdraft / "bug.sched").read_text() == before
    if expected == PASSES:
        assert report["runs_around"] > 3
        assert {(place["function"], place["state"]) for place in report["places"]} == {
            ("withdraw", "reached")}
        assert all("balance" in source.splitlines()[place["line"] - 1]
                   for place in report["places"])


@pytest.mark.stress
@pytest.mark.parametrize("name", [name for name in EDITS if name != "compiled out"])
def test_an_edit_with_a_file_that_has_no_places(guest, overdraft, name):
    expected, source, compiler = EDITS[name]
    forget_places(overdraft)
    build(overdraft, source, compiler)
    assert_status(guest, overdraft, expected, "--reduce-time", 0)


@pytest.mark.stress
@pytest.mark.parametrize("saved_by, checked_by", [("none", "branches"), ("branches", "none"),
                                                  ("none", "instructions")])
def test_each_clock(guest, scratch, saved_by, checked_by):
    build(scratch, FLAKY)
    assert save(guest, scratch, "--clock", saved_by)["clock"] == saved_by
    for name in ("inlined by clang", "locked", "no money"):
        build(scratch, *EDITS[name][1:])
        report = assert_status(guest, scratch, EDITS[name][0], "--clock", checked_by,
                               "--reduce-time", 0)
        assert report["clock"] == checked_by


@pytest.mark.stress
def test_a_schedule_of_format_1_whose_line_has_moved(guest, scratch):
    (scratch / "bug.sched").write_text(
        "ibudget-schedule 1\ncommand ./app\nrun T1 until block\nrun T2 until app.c:11\n"
        "run T3 until block\nexpect exit 0\n")
    for source, expected in [(FLAKY, FAILS), (COMMENT + FLAKY, FAILS), (COMMENT + LOCKED, PASSES)]:
        build(scratch, source)
        assert_status(guest, scratch, expected, "--reduce-time", 0)
    build(scratch, COMMENT * 100 + FLAKY)
    assert check(guest, scratch, "--reduce-time", 0)[0] == FAILS
    build(scratch, COMMENT * 100 + LOCKED)
    assert_status(guest, scratch, NO_VERDICT)


@pytest.mark.stress
def test_a_new_failure_is_explained_and_can_be_checked_in_turn(guest, overdraft):
    build(overdraft, COMMENT + FLAKY)
    result = guest.run(within(overdraft, "ibudget", "check", "bug.sched"), timeout=300)
    assert result.status == FAILS
    assert "app.c:12" in result.stderr and "replay --gdb bug-again.sched" in result.stderr
    guest.check(within(overdraft, "ibudget", "replay", "--check", "bug-again.sched"))
    shutil.move(overdraft / "bug-again.sched", overdraft / "bug.sched")
    build(overdraft, LOCKED)
    assert {place["variable"] for place in assert_status(guest, overdraft, PASSES)["places"]} == {
        "balance"}


# Other shapes of program.

QUEUE = """
#include <pthread.h>

struct stats { volatile long sent, visits; };
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static void *sender(void *shared)
{
    struct stats *stats = shared;

    pthread_mutex_lock(&lock);
    stats->visits++;
    pthread_mutex_unlock(&lock);
    stats->sent = stats->sent + 1;
    return NULL;
}

static void *resender(void *shared)
{
    struct stats *stats = shared;

    stats->sent = stats->sent + 2;
    return NULL;
}

int main(void)
{
    struct stats *stats = calloc(1, sizeof(*stats));
    pthread_t threads[3];

    pthread_create(&threads[0], NULL, sender, stats);
    pthread_create(&threads[1], NULL, resender, stats);
    for (int i = 0; i < 2; i++)
        pthread_join(threads[i], NULL);
    return stats->sent != 3;
}
"""
SEND, RESEND = "stats->sent = stats->sent + 1;", "stats->sent = stats->sent + 2;"


@pytest.mark.stress
def test_both_sides_of_a_race_on_the_heap_must_run(guest, scratch):
    build(scratch, QUEUE)
    save(guest, scratch)
    lenient = edit(QUEUE, ("!= 3", "> 3"))
    for source, expected in [
        (QUEUE, FAILS),
        (edit(QUEUE, (SEND, "__sync_fetch_and_add(&stats->sent, 1);"),
              (RESEND, "__sync_fetch_and_add(&stats->sent, 2);")), PASSES),
        (edit(lenient, (SEND, "")), NO_VERDICT),
        (edit(lenient, (RESEND, "stats->visits++;")), NO_VERDICT),
        (edit(lenient, (RESEND, f"if ({NEVER})\n{RESEND}")), NO_VERDICT),
    ]:
        build(scratch, source, f"{GCC} -O2")
        assert_status(guest, scratch, expected, "--reduce-time", 0)


COUNTER = """
#include <pthread.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
long count;

static void *add(void *unused)
{
    count++;
    return unused;
}

int main(void)
{
    pthread_t first, second;

    pthread_create(&first, NULL, add, &lock);
    pthread_create(&second, NULL, add, &lock);
    pthread_join(first, NULL);
    pthread_join(second, NULL);
    return count != 2;
}
"""


@pytest.mark.stress
def test_an_update_that_has_become_one_instruction(guest, scratch):
    build(scratch, COUNTER)
    save(guest, scratch)
    build(scratch, COUNTER, f"{GCC} -O2")
    is_one = re.search(r"(add|inc)q .*<count>", subprocess.check_output(
        [arch.OBJDUMP, "-d", scratch / "app"], text=True))
    assert bool(is_one) == (arch.SOURCES.name == "x86_64")
    assert assert_status(guest, scratch, FAILS)["outcome"] == ("race" if is_one else "exited")
    for fix in ("pthread_mutex_lock(&lock);\ncount++;\npthread_mutex_unlock(&lock);",
                "__sync_fetch_and_add(&count, 1);"):
        build(scratch, edit(COUNTER, ("count++;", fix)), f"{GCC} -O2")
        assert_status(guest, scratch, PASSES)
    forget_places(scratch)
    build(scratch, COUNTER, f"{GCC} -O2")
    assert_status(guest, scratch, NO_VERDICT if is_one else FAILS)


ALARM = """
#include <signal.h>
#include <sys/time.h>

static volatile long low, high = 10, is_torn, has_rung;

static void look(int number)
{
    is_torn = high - low != 10;
    has_rung = number;
}

static void move(void)
{
    low = 20;
    high = 30;
}

int main(void)
{
    sigset_t alarm, none;

    sigemptyset(&none);
    sigemptyset(&alarm);
    sigaddset(&alarm, SIGALRM);
    signal(SIGALRM, look);
    setitimer(ITIMER_REAL, &(struct itimerval){ .it_value.tv_usec = 50000 }, NULL);
    move();
    sigprocmask(SIG_BLOCK, &alarm, NULL);
    while (!has_rung)
        sigsuspend(&none);
    return is_torn;
}
"""


@pytest.mark.stress
def test_a_signal_is_sent_at_its_place(guest, scratch):
    line = ALARM.splitlines().index("    high = 30;") + 1
    (scratch / "bug.sched").write_text(
        f"ibudget-schedule 2\ncommand ./app\nrun T1 until app.c:{line}\nsignal T1 SIGALRM\n"
        "expect exit 1\n")
    build(scratch, ALARM)
    assert_status(guest, scratch, FAILS, "--reduce-time", 0)
    shutil.move(scratch / "bug-again.sched", scratch / "bug.sched")
    for source, expected in [
        (ALARM, FAILS),
        (edit(ALARM, ("    move();", "sigprocmask(SIG_BLOCK, &alarm, NULL);\nmove();")), PASSES),
        (edit(ALARM, ("    move();", f"if ({NEVER})\nmove();")), NO_VERDICT),
    ]:
        build(scratch, moved(source), f"{CLANG} -O2")
        assert_status(guest, scratch, expected, "--reduce-time", 0)


MAP = """
#include <map>
#include <mutex>
#include <thread>

static std::map<int, int> table;
static std::mutex guard;

static void enter(int key)
{
    table[key] = key;
}

int main()
{
    std::thread first(enter, 1), second(enter, 2);

    first.join();
    second.join();
    return table.count(1) + table.count(2) != 2;
}
"""


@pytest.mark.stress
def test_a_race_inside_a_template_of_the_standard_library(guest, scratch):
    build(scratch, MAP, f"{GCC} -O1", "app.cc")
    save(guest, scratch, "--reduce-time", "5s")
    store = "table[key] = key;"
    for source, expected in [
        (MAP, FAILS),
        (edit(MAP, (store, f"std::lock_guard<std::mutex> hold(guard);\n{store}")), PASSES),
        (edit(MAP, (store, f"if ({NEVER})\n{store}"), ("!= 2", "> 2")), NO_VERDICT),
    ]:
        build(scratch, moved(source), f"{CLANG} -O2", "app.cc")
        assert_status(guest, scratch, expected, "--reduce-time", 0)


LATE = """
#include <pthread.h>

static volatile int level, saw_it;

static void *raise_level(void *unused)
{
    for (int i = 0; i < 60; i++)
        level = i;
    return unused;
}

static void *look(void *unused)
{
    saw_it = level == 36;
    return unused;
}

int main(void)
{
    pthread_t first, second;

    pthread_create(&first, NULL, raise_level, NULL);
    pthread_create(&second, NULL, look, NULL);
    pthread_join(first, NULL);
    pthread_join(second, NULL);
    return saw_it;
}
"""


@pytest.mark.stress
def test_a_late_arrival_is_found_again(guest, scratch):
    (scratch / "bug.sched").write_text(
        "ibudget-schedule 2\ncommand ./app\nrun T1 until block\nrun T2 until app.c:9 hit 38\n"
        "run T3 until exit\nexpect exit 1\n")
    build(scratch, LATE)
    assert_status(guest, scratch, FAILS, "--reduce-time", 0)
    shutil.move(scratch / "bug-again.sched", scratch / "bug.sched")
    for compiler in (f"{GCC} -O2", f"{CLANG} -O2"):
        build(scratch, moved(LATE), compiler)
        assert_status(guest, scratch, FAILS, "--reduce-time", 0)


@pytest.mark.stress
@pytest.mark.parametrize("name, words", [("in_library", []), ("torn_stripped", []),
                                         ("ignored_timeout", []), ("bit_fields", ["2000000"])])
def test_a_twin_that_is_chosen_by_an_argument(guest, scratch, name, words):
    """In a library, with no symbols, after a delay that the file keeps, and in a long run."""
    command = ["--", program(f"bugs/{name}"), *words]
    delay = ["--max-delay", "3s"] * (name == "ignored_timeout")
    assert explore(guest, scratch / "bug.sched", *delay, *command)[1]["found"]
    assert_status(guest, scratch, FAILS, "--reduce-time", 0)
    assert_status(guest, scratch, PASSES, *command, "fixed")


@pytest.mark.stress
def test_a_program_that_a_script_starts_needs_its_input(guest, scratch):
    (scratch / "input").write_text("go\n")
    build(scratch, FLAKY)
    explore(guest, scratch / "bug.sched", "--", "sh", "-c", "read word; exec ./app",
            prefix=["sh", "-c", '"$@" <input', "sh"])
    build(scratch, LOCKED)
    command = f"cd {scratch}; ibudget check --runs 1 bug.sched"
    assert guest.run(f"{command} <input", timeout=300).status == PASSES
    result = guest.run(f"{command} </dev/null", timeout=300)
    assert result.status == NO_VERDICT and "input on its stdin" in result.stderr


@pytest.mark.stress
def test_the_places_of_an_interpreter_prove_nothing(guest, overdraft):
    """The program passes for CPython, whose code runs whatever becomes of a script."""
    build(overdraft, LOCKED + "void _PyEval_EvalFrameDefault(void) {}\n")
    assert "interpreter" in assert_status(guest, overdraft, NO_VERDICT)["problem"]


@pytest.mark.stress
def test_a_check_that_runs_out_of_time_has_no_verdict(guest, overdraft):
    build(overdraft, LOCKED)
    assert "--time" in assert_status(guest, overdraft, NO_VERDICT, "--time", "1ms")["problem"]


@pytest.mark.parametrize("text, arguments, message", [
    ("", [], "no schedule was given"),
    ("", ["s"], "no command line"),
    ("command true\n#: place function f use\n", ["s"], "s:3: this note on the failure is damaged"),
    ("command true\n", ["s", "--schedule", "s"], "the schedule that is replayed"),
    ("command true\nenvironment MODE\n", ["s"], "--env MODE=VALUE"),
])
def test_bad_input(guest, scratch, text, arguments, message):
    (scratch / "s").write_text("ibudget-schedule 2\n" + text)
    assert_error(guest.run(within(scratch, "ibudget", "check", *arguments)), NO_VERDICT,
                 message)
