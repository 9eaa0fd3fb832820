# SPDX-License-Identifier: GPL-2.0
"""Giving the program its recorded process ids, in a gdb that `ibudget replay --gdb` has started.

gdb and the program then share a pid namespace, which gives ids out in order. So there are two
places in that order: the program's, while it runs, and gdb's own, far below.
"""

import contextlib
import os
import pathlib
import signal
import socket
import struct
import time
from collections.abc import Iterator

import gdb

LAST_PID = pathlib.Path("/proc/sys/kernel/ns_last_pid")
# A process that is stuck in the kernel keeps its id, and the run may then diverge.
LONGEST_DEATH = 5


def processes() -> Iterator[tuple[int, int]]:
    """Each one's id, and its parent's."""
    for entry in pathlib.Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            yield int(entry.name), int((entry / "stat").read_bytes().rpartition(b")")[2].split()[1])


class Ids:
    def __init__(self) -> None:
        self._server: socket.socket | None = None
        self._first = 0  # of the latest run
        self._last = 0  # that its program has been given
        self._next = 0  # the first of a run that is about to start
        self._are_programs = False
        if number := os.environ.pop("IBUDGET_GDB_IDS", None):
            self._server = socket.socket(fileno=int(number))
            self._server.set_inheritable(False)

    @property
    def are_ours(self) -> bool:
        return self._server is not None

    def _set_last(self, pid: int) -> bool:
        assert self._server
        try:
            self._server.send(struct.pack("i", pid), socket.MSG_NOSIGNAL)
            return self._server.recv(1) == b"\1"
        except OSError:
            return False

    def expect(self, first: int) -> None:
        """The next process that gdb starts is the program, once it has killed one that lives."""
        self._next = first
        if not gdb.selected_inferior().pid:
            self.make_room()

    def make_room(self) -> None:
        if self._server and self._next:
            if self._first:
                self._clear_away(self._first)
            self._set_last(self._next - 1)

    def begin(self, first: int, pid: int) -> bool:
        """Returns whether the program, which has yet to run, has its recorded id."""
        is_pinned = self.are_ours and self._set_last(os.getpid()) and pid == first
        self._first, self._last, self._next = pid if is_pinned else 0, pid, 0
        return is_pinned

    def leave_to_program(self) -> None:
        self._next = 0
        if self._first and not self._are_programs:
            self._are_programs = self._set_last(self._last)

    def take_back(self) -> None:
        if self._are_programs:
            self._last, self._are_programs = int(LAST_PID.read_text()), False
            self._set_last(os.getpid())

    @staticmethod
    def _clear_away(first: int) -> None:
        """What an earlier run has left behind holds ids that the next needs, its group's too."""
        deadline = time.monotonic() + LONGEST_DEATH
        while time.monotonic() < deadline:
            left = [pid for pid, parent in processes() if pid > first and parent != os.getpid()]
            if not left:
                return
            for pid in left:
                with contextlib.suppress(OSError):
                    os.kill(pid, signal.SIGKILL)
            time.sleep(0.01)


def call_before_each_start(command: str) -> None:
    """gdb has no event that comes before it forks."""
    for start in ("run", "start", "starti"):
        gdb.execute(f"define hook-{start}\n{command}\nend")
