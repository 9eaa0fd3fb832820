# SPDX-License-Identifier: GPL-2.0
"""What comes from outside is kept beside the schedule, and a replay gets it from there."""

import pytest

from cli import ONE_GUEST, assert_error
from guest import program
from schedules import FAILED, assert_same_run, record, replay

PEER = program("schedules/peer")
one_guest = pytest.mark.guests(ONE_GUEST)


def test_a_replay_reads_what_the_recording_read(guest, scratch):
    recorded = record(guest, scratch / "s", ["cat", "-", "/proc/sys/kernel/random/uuid"],
                      stdin="typed once\n")
    assert recorded.stdout.startswith("typed once\n") and len(recorded.stdout) == 48, recorded
    assert recorded.report["risks"] == []
    assert guest.check(["stat", "-c", "%a", scratch / "s.inputs"]) == "600\n"
    replayed = replay(guest, scratch / "s", "--strict", stdin="something else\n")
    assert_same_run(replayed, recorded, scratch / "s")


def assert_python_replays(guest, path, source, output):
    recorded = record(guest, path, ["python3", "-ISc", source])
    assert recorded.stdout == output, recorded
    assert_same_run(replay(guest, path, "--strict"), recorded, path)


USES_DIRECTORIES = """
import os, signal
signal.signal(signal.SIGUSR1, lambda *_: print("signalled"))
for name in "self", os.getpid():
    own = os.open(f"/proc/{name}", os.O_DIRECTORY)
    signal.pidfd_send_signal(own, signal.SIGUSR1)
os.write(os.open("comm", os.O_WRONLY, dir_fd=own), b"renamed")
os.fchdir(os.open("/sys/kernel", os.O_RDONLY))
print(os.getcwd())
"""


@one_guest
def test_a_directory_of_the_kernel_can_be_used_in_a_replay(guest, scratch):
    assert_python_replays(guest, scratch / "s", USES_DIRECTORIES,
                          "signalled\nsignalled\n/sys/kernel\n")


USES_TERMINALS = """
import os, pty, signal, tty
master, slave = os.openpty()
tty.setraw(slave)
os.write(master, b"down")
print(os.read(slave, 4), os.ttyname(slave)[:9], os.open("/", os.O_RDONLY) - slave)
child, master = pty.fork()
if not child:
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    os.write(1, b"up")
    signal.pause()
print(os.read(master, 2))
os.write(master, b"\\3")
print(os.waitstatus_to_exitcode(os.wait()[1]))
"""


@one_guest
def test_terminals_that_the_program_makes_are_replayed(guest, scratch):
    assert_python_replays(guest, scratch / "s", USES_TERMINALS, "b'down' /dev/pts/ 1\nb'up'\n-2\n")


GETS_A_MEMBER = """
import ctypes, select, socket, threading, time
listener = socket.create_server(("127.0.0.1", 0))
client = socket.create_connection(listener.getsockname())
wait, room = ctypes.CDLL(None).epoll_wait, ctypes.create_string_buffer(16)
for timeout, events in (-1, select.EPOLLOUT), (9000, select.EPOLLOUT), (2000, select.EPOLLIN):
    watcher, start = select.epoll(), time.monotonic()
    threading.Timer(1, watcher.register, [client, events | select.EPOLLET]).start()
    print(wait(watcher.fileno(), room, 1, timeout), round(time.monotonic() - start))
"""


@one_guest
def test_a_set_that_gets_its_first_socket_during_a_wait_is_replayed(guest, scratch):
    assert_python_replays(guest, scratch / "s", GETS_A_MEMBER, "1 1\n1 1\n0 2\n")


ORDERS_A_SIGNAL = """
import fcntl, os, signal, socket
listener = socket.create_server(("127.0.0.1", 0))
client = socket.create_connection(listener.getsockname())
served = listener.accept()[0]
signal.signal(signal.SIGIO, lambda *_: print("signalled"))
fcntl.fcntl(served, fcntl.F_SETOWN, os.getpid())
fcntl.fcntl(served, fcntl.F_SETFL, os.O_ASYNC)
client.close()
# The reset that answers this is handled within the call.
served.send(b"hello")
fcntl.fcntl(served, fcntl.F_SETFL, 0)
"""


@one_guest
def test_a_signal_that_a_recorded_call_raises_for_its_thread_is_replayed(guest, scratch):
    assert_python_replays(guest, scratch / "s", ORDERS_A_SIGNAL, "signalled\n" * 2)


PASSES_A_SOCKET = """
import os, socket, time
sender, receiver = socket.socketpair()
if not os.fork():
    print(os.read(socket.recv_fds(receiver, 1, 1)[1][0], 5), flush=True)
    os._exit(0)
time.sleep(0.5)
listener = socket.create_server(("127.0.0.1", 0))
client = socket.create_connection(listener.getsockname())
served = listener.accept()[0]
socket.send_fds(sender, [b"x"], [served.fileno()])
client.send(b"hello")
os.wait()
"""


@one_guest
def test_a_socket_that_is_passed_to_a_waiting_process_is_replayed(guest, scratch):
    assert_python_replays(guest, scratch / "s", PASSES_A_SOCKET, "b'hello'\n")


@pytest.mark.guests(ONE_GUEST, "6.1x1", "debugx1")
def test_a_wait_for_input_that_a_signal_disturbs_is_replayed(guest, scratch):
    recorded = record(guest, scratch / "s", [program("schedules/interrupted")])
    # As signal(7) has it for read and poll. Under a schedule no stop fails epoll_wait.
    assert (recorded.status, recorded.stdout) == (0, "1000" "1100" "1100"), recorded
    assert (scratch / "s").read_text().count(" SIGTSTP outside\n") == 3
    assert_same_run(replay(guest, scratch / "s", "--strict"), recorded, scratch / "s")


@one_guest
def test_a_replay_neither_connects_nor_sends(guest, scratch):
    log = scratch / "log"
    server, port = guest.check([PEER, "serve", log]).split()
    try:
        recorded = record(guest, scratch / "s", [PEER, "ask", port])
        assert (recorded.status, recorded.stdout) == (0, "caller 1\n"), recorded
        assert_same_run(replay(guest, scratch / "s", "--strict"), recorded, scratch / "s")
        assert guest.check([PEER, "ask", port]) == "caller 2\n"
        assert guest.check(["cat", log]) == "hello\n" * 2
    finally:
        guest.check(["kill", server])


@one_guest
@pytest.mark.parametrize("damage, words", [
    ("rm s.inputs", "No such file"),
    ("truncate -s -1 s.inputs", "cut short"),
    ("cp other.inputs s.inputs", "another recording"),
    ("cp s s.inputs", "not a file of inputs"),
], ids=["missing", "cut", "foreign", "no inputs"])
def test_inputs_that_cannot_be_used_are_named(guest, scratch, damage, words):
    for name in ("s", "other"):
        assert record(guest, scratch / name, ["cat"], stdin=name).stdout == name
    guest.check(f"cd {scratch} && {damage}")
    result = guest.run(["ibudget", "replay", scratch / "s"])
    assert_error(result, FAILED, "s.inputs", words)
    assert result.stdout == ""


@one_guest
def test_the_schedule_outlasts_the_limit_on_inputs(guest, scratch):
    text = "x\n" * 150_000
    recorded = record(guest, scratch / "s", ["wc", "-l"], "--max-input", 100_000, stdin=text)
    assert (recorded.status, recorded.stdout) == (0, "150000\n"), recorded
    assert "--max-input" in recorded.stderr
    assert (scratch / "s.inputs").stat().st_size < 110_000
    assert "expect exit 0" in (scratch / "s").read_text()


@one_guest
def test_a_changed_file_is_named_before_a_replay_writes_to_it(guest, scratch):
    notes = scratch / "notes"
    guest.check(f"echo first >{notes}")
    assert record(guest, scratch / "s", ["sh", "-c", f"echo more >>{notes}"]).status == 0
    guest.check(f"echo 'new work' >{notes}")
    assert_error(guest.run(["ibudget", "replay", "-q", scratch / "s"]), FAILED, "notes", "changed")
    assert guest.check(["cat", notes]) == "new work\n"
    guest.check(f"echo first >{notes}")
    assert replay(guest, scratch / "s").status == 0
    assert guest.check(["cat", notes]) == "first\nmore\n"
