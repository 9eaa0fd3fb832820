# SPDX-License-Identifier: GPL-2.0
"""What a run is to be: how its program starts, and which turns it takes."""

import os
import shlex
import subprocess

import gdb

from . import TOOL, memory_file


class MemoryFile:
    """A file that gdb's children can open, and that goes away with gdb."""

    def __init__(self) -> None:
        self.path = f"/proc/{os.getpid()}/fd/{memory_file.create('ibudget')}"

    def emptied(self) -> str:
        os.truncate(self.path, 0)
        return self.path

    def fill(self, contents: bytes) -> None:
        with open(self.path, "wb") as file:
            file.write(contents)


class Plan:
    def __init__(self) -> None:
        self._start = MemoryFile()
        self.history = MemoryFile()
        self.turns = MemoryFile().path
        self.options: list[str] = []
        self.first_pid = 0
        wrapper = [TOOL, "gdb-script", f"--exec={self._start.path}", "--"]
        gdb.execute(f"set exec-wrapper {shlex.join(wrapper)}")

    def load(self, path: str, start: str) -> None:
        """Take the turns from one schedule, and how the program starts from another."""
        found = subprocess.run([TOOL, "gdb-script", f"--program-of={start}"], capture_output=True)
        if found.returncode:
            raise gdb.GdbError(os.fsdecode(found.stderr).strip())
        facts, _, settings = found.stdout.partition(b"\0")
        first_pid, program = os.fsdecode(facts).split(" ", 1)
        self._choose_program(program)
        self._start.fill(settings)
        self.turns, self.first_pid = path, int(first_pid)

    def load_handed_over(self) -> bool:
        """Load what `ibudget replay --gdb` has left, if it has."""
        if "IBUDGET_GDB_START" not in os.environ:
            return False
        start = int(os.environ.pop("IBUDGET_GDB_START"))
        self.options = os.environ["IBUDGET_GDB_OPTIONS"].split()
        self.load(os.environ["IBUDGET_GDB_SCHEDULE"], f"/proc/{os.getpid()}/fd/{start}")
        os.close(start)
        return True

    @staticmethod
    def _choose_program(path: str) -> None:
        current = gdb.current_progspace().filename
        if current and os.path.exists(current) and os.path.samefile(current, path):
            return
        if not path.isprintable():
            raise gdb.GdbError(f"ibudget: gdb cannot be told to open {path!a}; rename it")
        quoted = os.path.abspath(path).replace("\\", "\\\\").replace('"', '\\"')
        gdb.execute(f'with confirm off -- file "{quoted}"')
