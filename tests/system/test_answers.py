# SPDX-License-Identifier: GPL-2.0
"""What a program is told in the kernel's place: never an error of ibudget's, nor a known secret."""

import re
import struct

import pytest

from cli import APP, ONE_GUEST, after, assert_error, report
from guest import program
from schedules import DEADLOCK, FAILED, MARGIN, assert_same_run, hand_written, record, replay
from users import SECRETS, USER, open_to_all

ANSWERED = program("schedules/answered")
# For a file that is setuid to its own user the kernel does as for a security module's new label.
MARKED = [f"{SECRETS}/own-setuid-sh", "-c", 'exec "$@"', "sh"]
YAMA = "/proc/sys/kernel/yama"
# After a wait of 5,000 s, and 1,000 s of a sleep that was to be as long.
CALLS = r"left 4000\ntime 1767231600\nrandom (?!0{32})\w{32}\n"
START_UP = r"AT_RANDOM \w{32}\nvdso 0\n"
# Runs a command, and lets a page fault of it go on only after so many seconds.
PAGE_SERVER = """
import os, socket, sys, time
ours, theirs = socket.socketpair()
child = os.posix_spawnp(sys.argv[2], sys.argv[2:], os.environ,
                        file_actions=[(os.POSIX_SPAWN_DUP2, theirs.fileno(), 0)])
faults, = socket.recv_fds(ours, 1, 1)[1]
os.read(faults, 32)
time.sleep(float(sys.argv[1]))
os.close(faults)
sys.exit(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))
"""
pytestmark = pytest.mark.guests(ONE_GUEST)


def chacha20(key, nonce):
    """The first block, after Bernstein's "ChaCha, a variant of Salsa20"."""
    start = struct.unpack("<16I", b"expand 32-byte k" + key + struct.pack("<2Q", 0, nonce))
    x = list(start)
    for turn in range(80):
        column, slant = turn % 4, turn // 4 % 2
        a, b, c, d = (4 * row + (column + slant * row) % 4 for row in range(4))
        for sum_, term, mixed, bits in (a, b, d, 16), (c, d, b, 12), (a, b, d, 8), (c, d, b, 7):
            x[sum_] = (x[sum_] + x[term]) % 2**32
            x[mixed] ^= x[sum_]
            x[mixed] = (x[mixed] << bits | x[mixed] >> 32 - bits) % 2**32
    return struct.pack("<16I", *((word + first) % 2**32 for word, first in zip(x, start)))


def key_of(text):
    return re.search(r"^key ([0-9a-f]{64})$", text, re.MULTILINE)[1]


def random_bytes(result):
    return re.findall(r"^(?:random|AT_RANDOM) (\w+)", result.stdout, re.MULTILINE)


@pytest.fixture
def home(guest):
    """A directory in the guest, where modes and owners are real, and a device that all may open."""
    with open_to_all(guest):
        path = guest.check("mktemp -d", user=USER).strip()
        yield path
        if guest.alive:
            guest.check(["rm", "-r", path])


def check_a_user_is_answered(guest, home, scratch, workloads):
    for workload in workloads:
        recorded = record(guest, f"{home}/s", [ANSWERED, workload], user=USER)
        assert (recorded.status, recorded.report["risks"]) == (0, []), recorded
        assert re.match(CALLS + ("" if workload == "secret" else START_UP), recorded.stdout)
        (scratch / "s").write_text(guest.check(["cat", f"{home}/s"]))
        assert_same_run(replay(guest, f"{home}/s", "--strict", user=USER), recorded, scratch / "s")


@pytest.mark.parametrize("scope, workloads", [(1, ["orphan"]), (2, ["child", "secret"])])
def test_a_user_is_answered_under_yama(guest, home, scratch, scope, workloads):
    with guest.settings(YAMA, ptrace_scope=scope):
        check_a_user_is_answered(guest, home, scratch, workloads)


@pytest.mark.stress
def test_a_user_is_answered_where_nobody_may_attach(guest, home, scratch):
    # Nothing but a new boot lowers this scope again.
    guest.check(f"echo 3 > {YAMA}/ptrace_scope")
    try:
        check_a_user_is_answered(guest, home, scratch, ["orphan", "child", "secret"])
    finally:
        assert guest.shut_down() is None


def test_stacks_locks_and_the_loader_are_read_under_yama(guest, home):
    def look(user):
        waits = replay(guest, hand_written("deadlock"), user=user)
        _, stop = report(guest, 3, "--from", "strlen", APP, "plain", user=user)
        assert waits.status == DEADLOCK
        return waits.report["waits"], stop["symbol"]

    with guest.settings(YAMA, ptrace_scope=2):
        waits, symbol = look(USER)
    assert [wait["holder"] for wait in waits[1:]] == ["T3", "T2"]
    assert all(wait["file"].endswith("deadlock.c") for wait in waits)
    assert (waits, symbol) == look(0)


def test_pointers_are_as_good_or_bad_as_the_kernel_finds_them(guest, scratch):
    native = guest.check([ANSWERED, "edges"])
    assert "read_only - 128, 1000, 0 = 128\n" in native and "NULL, 8, 0 = -14\n" in native
    recorded = record(guest, scratch / "s", [ANSWERED, "edges"])
    assert (recorded.stdout, recorded.report["risks"]) == (native, [])
    assert_same_run(replay(guest, scratch / "s"), recorded, scratch / "s")


@pytest.mark.stress
def test_a_page_that_is_slow_to_come_changes_no_answer_and_no_count(guest, scratch):
    def served_after(seconds):
        return ["/usr/bin/python3", "-I", "-S", "-c", PAGE_SERVER, seconds]

    # That is longer than the module waits, so the call is offered again.
    recorded = record(guest, scratch / "s", [ANSWERED, "slow_page"], prefix=served_after(0.8))
    assert recorded.stdout.startswith("time 1767225600 "), recorded
    assert_same_run(replay(guest, scratch / "s", prefix=served_after(0)), recorded, scratch / "s")


def test_a_recording_has_a_key_of_its_own(guest, scratch):
    assert chacha20(bytes(32), 0).hex().startswith("76b8e0ada0f13d90405d6ae55386bd28")
    path, keys = scratch / "s", set()
    for _ in range(2):
        recorded = record(guest, path, [ANSWERED, "draws"])
        key, drawn = key_of(path.read_text()), random_bytes(recorded)
        # The C library draws too.
        stream = [chacha20(bytes.fromhex(key), nonce)[:16].hex() for nonce in range(20)]
        assert len(drawn) == len(set(drawn) & set(stream)) == 8
        keys.add(key)
    replayed = replay(guest, path)
    assert_same_run(replayed, recorded, path)
    assert len(keys) == 2 and key not in recorded.stderr + replayed.stderr


@pytest.mark.stress
def test_a_seed_leaves_no_key_and_the_same_turns(guest, scratch):
    def recording(*seed):
        result = record(guest, scratch / "s", [ANSWERED, "draws"], "--quantum", 3000, *seed)
        return result, (scratch / "s").read_text()

    (seeded, text), (_, keyed) = recording("--seed", 1), recording()
    assert "\nseed 1\n" in text and "\nkey " not in text and "\nseed " not in keyed
    assert random_bytes(seeded)[0] == b"ibudget-pinned-1".hex()
    first, second = (re.findall(r"^run (T\d+)", each, re.MULTILINE) for each in (text, keyed))
    assert first == second and len(first) > 5


@pytest.mark.parametrize("script", [
    "$record s -- true",
    "echo old >s; chmod 666 s; ln s old; $record s -- true; test $(cat old) = old",
    "echo old >s; ln -s s link; $record link -- true; test -L link",
    "$record /dev/stdout -- sh -c 'test $(stat -c %a s) = 600' >s",
    pytest.param("$record /dev/fd/3 -- true 3>s", marks=pytest.mark.stress),
    pytest.param("mkfifo f; (umask 77; cat f >s) & $record f -- true; wait; "
                 "test $(stat -c %a f) = 600", marks=pytest.mark.stress)])
def test_a_key_is_its_owners_alone(guest, home, script):
    output = guest.check(f"""set -e; cd {home}; umask 0
                             record="ibudget record {" ".join(MARGIN)} --schedule"
                             {script}; stat -c %a s; cat s""", user=USER)
    assert output.startswith("600\nibudget-schedule 2\n") and key_of(output)


def test_a_draft_is_never_open_to_others(guest, home):
    calls = guest.run(f"""cd {home}; echo old >s; chmod 644 s
                          strace -e trace=openat,fchmod,chmod,fchmodat ibudget record \
                              --schedule s -- true""").stderr
    drafts = [line for line in calls.splitlines() if "/.ibudget-" in line]
    assert drafts and all("O_EXCL" in line and ", 0600)" in line for line in drafts)
    assert "chmod" not in calls[calls.index(drafts[-1]):]


def test_a_key_goes_to_no_file_that_cannot_be_closed(guest, home):
    guest.check(f"cd {home}; touch s; chmod 666 s")
    result = guest.run(f"ibudget record --schedule /dev/stdout -- echo ran >{home}/s", user=USER)
    assert_error(result, FAILED, "other users", "--seed")
    assert guest.check(["cat", f"{home}/s"]) == ""


@pytest.mark.random_addresses
@pytest.mark.parametrize("wrapper", [["setarch", "linux64"], MARKED])
def test_randomisation_that_comes_back_is_a_risk(guest, home, wrapper):
    with guest.settings(YAMA, ptrace_scope=1):
        result = record(guest, f"{home}/s", [*wrapper, ANSWERED, "child"], "--strict", user=USER)
    assert result.status == FAILED and re.match(CALLS + START_UP, result.stdout), result
    assert ["at random addresses" in risk for risk in result.report["risks"]].count(True) == 1
    assert result.stderr.count("warning: T1 started a program at random addresses") == 1


def test_memory_that_is_out_of_reach_is_the_tools_error(guest, home):
    with guest.settings(YAMA, ptrace_scope=2):
        result = guest.run(["ibudget", "record", "--no-pin", "--schedule", f"{home}/s", *MARKED,
                            ANSWERED, "child"], user=USER)
    assert_error(result, FAILED, "cannot reach the memory")
    assert result.stdout == ""


@pytest.mark.random_addresses
def test_randomisation_that_comes_back_is_told_with_no_schedule_too(guest):
    assert "random addresses" in after(guest, "1e15", "-q", "setarch", "linux64", "true").stderr
    assert "random addresses" not in after(guest, "1e15", "setarch", "linux64", "-R", "true").stderr
