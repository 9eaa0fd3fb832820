# SPDX-License-Identifier: GPL-2.0
"""What explore says of a failure. The sources and objdump are the oracles."""

import os
import re
import subprocess

import pytest

import arch
from cli import ONE_GUEST
from guest import ROOT, program
from searches import explore, sliced

SCREEN_LINES, SCREEN_COLUMNS = 50, 120
ACCOUNT = program("explained/account")
pytestmark = pytest.mark.guests(ONE_GUEST)

TICKETS = """use std::sync::atomic::{AtomicU32, Ordering::SeqCst};
static NEXT: AtomicU32 = AtomicU32::new(7);
fn draw() {
    let ticket = NEXT.load(SeqCst);
    NEXT.store(ticket + 1, SeqCst);
}
fn main() {
    let other = std::thread::spawn(|| draw());
    draw();
    other.join().unwrap();
    std::process::exit((NEXT.load(SeqCst) != 9) as i32);
}
"""

STUCK = """import _thread, time
first, second = _thread.allocate_lock(), _thread.allocate_lock()
def take(one, other):
    with one:
        for _ in range(30):
            time.sleep(0.001)
        other.acquire()
_thread.start_new_thread(take, (second, first))
take(first, second)
"""


def line_in(name, text):
    lines = (ROOT / "tests/programs/explained" / name).read_text().splitlines()
    return next(number for number, line in enumerate(lines, 1) if text in line)


def instructions_of_the_update():
    """From behind the load in spend() up to and with the store."""
    code = subprocess.check_output([arch.OBJDUMP, "--disassemble=spend", ACCOUNT], text=True)
    lines = re.findall(r"^ +[0-9a-f]+:\t.*\t(.*)", code, re.M)
    load, store = (i for i, line in enumerate(lines) if re.search(r"\(%rdi\)|\[x0\]", line))
    return store - load


def users_lines(described):
    return [(frame["function"], os.path.basename(frame["file"]), frame["line"])
            for frame in described["stack"] if frame["user"]]


def the_preemption(report):
    [turn] = [turn for turn in report["turns"] if turn["end"] == "preempted"]
    return turn


def account_of(guest, scratch, *arguments):
    result = guest.run(["ibudget", "explore", "--schedule", scratch / "s", *arguments], timeout=600)
    lines = result.stderr[result.stderr.index("ibudget: "):].splitlines()
    assert result.status == 1 and len(lines) <= SCREEN_LINES, result
    assert max(map(len, lines[1:-1])) <= SCREEN_COLUMNS, result
    return result.stderr


@pytest.mark.parametrize("clock", sliced(["none", "instructions", "branches"], ["none"]))
def test_both_sides_have_their_values_and_stacks_and_the_window_is_exact(guest, scratch, clock):
    _, report = explore(guest, scratch / "s", "--clock", clock, "--reduce-time", "10m", ACCOUNT)
    turn = the_preemption(report)
    own, other = turn["thread"], ({"T2", "T3"} - {turn["thread"]}).pop()
    load, store = ([("spend", "account.c", line_in("account.c", text)),
                    ("shop", "account.c", line_in("account.c", "spend(&balance)"))]
                   for text in ("seen = *account", "*account = seen"))
    assert report["clock"] == clock
    assert [(access["when"], access["thread"], access["write"], access["variable"],
             access["old_value"], access["value"], users_lines(access))
            for access in turn["accesses"]] == [
        ("before", own, False, "balance", 100, 100, load),
        ("during", other, False, "balance", 100, 100, load),
        ("during", other, True, "balance", 100, 70, store),
        ("after", own, True, "balance", 70, 70, store)]
    window = turn["window"]
    assert window["instructions"] == window["tried"] == instructions_of_the_update() > 5
    assert window["complete"] and users_lines(window["last"]) == store


@pytest.mark.stress
def test_the_text_has_the_race_and_the_window(guest, scratch):
    text = account_of(guest, scratch, "--reduce-time", "10m", ACCOUNT)
    own = re.search(r"(T\d) preempted at spend", text)[1]
    assert (f"  {own} writes 70 to balance, which held 70\n"
            f"      at spend (account.c:{line_in('account.c', '*account = seen')})\n"
            f"      from shop (account.c:{line_in('account.c', 'spend(&balance)')})\n"
            f"  fails if {own} is preempted in these {instructions_of_the_update()} instructions:\n"
            ) in text


@pytest.mark.stress
def test_a_write_that_the_failure_leaves_no_time_for_is_pending(guest, scratch):
    text = account_of(guest, scratch, "--reduce-time", "10m", program("explained/too_late"))
    assert ("  T1 is preempted\n"
            "  T2 reads 0 from port\n"
            f"      at serve (too_late.c:{line_in('too_late.c', 'if (!port)')})\n"
            "  T1 has yet to write 8080 to port\n"
            f"      at main (too_late.c:{line_in('too_late.c', 'port = 8080')})\n") in text


def test_many_turns_and_waits_fit_a_screen(guest, scratch):
    text = account_of(guest, scratch, program("explained/crowd"))
    shown = re.findall(r"^  T\d+ waits at crowd\.c:\d+ for (.*)", text, re.M)
    more = int(re.search(r"and (\d+) more threads wait", text)[1])
    assert {"T21 to exit", "gate, held by T1"} == set(shown) and len(shown) + more == 21
    rows = len(re.findall(r"(blocked|yielded) crowd\.c:\d+", text))
    left_out = sum(map(int, re.findall(r"^  \((\d+) turns?\)$", text, re.M)))
    assert rows + left_out == 1 + 20 * (12 + 1)
    assert "preempted" not in text


@pytest.mark.stress
def test_rust_is_explained_in_the_users_own_names_and_lines(guest, scratch):
    (scratch / "tickets.rs").write_text(TICKETS)
    subprocess.check_call(["rustc", "-g", "tickets.rs"], cwd=scratch)
    text = account_of(guest, scratch, "--reduce-time", "10m", scratch / "tickets")
    assert re.search(r"reads 7 from tickets::NEXT\n +in core::sync::atomic::\S+::load .*\n"
                     r" +at tickets::draw \(tickets\.rs:4\)", text), text
    assert re.search(r"writes 8 to tickets::NEXT, which held 8\n +in .*\n"
                     r" +at tickets::draw \(tickets\.rs:5\)", text), text
    assert not re.search(r"\b_(ZN|R)", text)


@pytest.mark.stress
def test_python_is_explained_in_the_lines_of_its_script(guest, scratch):
    (scratch / "stuck.py").write_text(STUCK)
    text = account_of(guest, scratch, "--", "/usr/bin/python3", "-S", scratch / "stuck.py")
    assert re.findall(r"(T\d) waits at stuck\.py:7 ", text) == ["T1", "T2"]
    assert "blocked stuck.py:6" in text and re.search(r"\(\d+ turns\)", text)
