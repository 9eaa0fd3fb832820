# SPDX-License-Identifier: GPL-2.0
"""The commands. Each function's docstring is its help."""

import contextlib
import inspect
import os
from collections.abc import Callable, Iterator
from typing import IO

import gdb

from . import ids, memory_file
from .plan import Plan
from .run import Run

Action = Callable[[Run, str], None]


def select(tid: int) -> None:
    for thread in gdb.selected_inferior().threads():
        if thread.ptid[1] == tid:
            thread.switch()


@contextlib.contextmanager
def stdout_into(file: IO[bytes]) -> Iterator[None]:
    """gdb.execute() cannot capture the report of a stop."""
    gdb.flush()
    saved = os.dup(1)
    os.dup2(file.fileno(), 1)
    try:
        yield
    finally:
        gdb.flush()
        os.dup2(saved, 1)
        os.close(saved)


def continue_quietly() -> tuple[str, str]:
    """Returns what gdb says on the way, and what it says of the stop."""
    with open(memory_file.create("stop"), "w+b") as file:
        with stdout_into(file):
            notices = gdb.execute("continue", to_string=True)
        file.seek(0)
        return notices, file.read().decode(errors="replace")


def resume(run: Run, number: int = 0) -> None:
    """Continue until the scheduler has done as it was told, or something else stops gdb."""
    run.commanded, run.last_stop = True, {}
    try:
        notices, stop = continue_quietly()
    finally:
        run.commanded = False
    news, halted = run.last_stop.get("news"), run.last_stop.get("halted")
    gdb.write(notices if halted else notices + stop)
    if run.last_stop.get("failed"):
        raise gdb.GdbError(f"ibudget: {news}")
    if news:
        gdb.write(f"ibudget: {news}\n")
    if not halted:
        return
    state = run.latest().ask("describe")
    thread = state["threads"][number - 1] if number else run.selected()
    select(thread["tid"])
    run.update_icount()
    gdb.write(f"T{thread['number']} is {thread['state']} after {thread['count']:,} instructions, "
              f"at {state['instructions']:,} of the run\n".replace("is exited", "has exited"))
    if thread["state"] != "exited" and thread["tid"] == gdb.selected_thread().ptid[1]:
        gdb.execute("frame")


@contextlib.contextmanager
def no_breakpoints() -> Iterator[None]:
    enabled = [point for point in gdb.breakpoints() if point.enabled]
    for point in enabled:
        point.enabled = False
    try:
        yield
    finally:
        for point in enabled:
            if point.is_valid():
                point.enabled = True


def restart() -> None:
    gdb.execute("with confirm off -- starti", to_string=True)


def path_in(argument: str, command: str) -> str:
    """A name with spaces may be quoted or not."""
    if not argument:
        raise gdb.GdbError(f"ibudget: no file was given; write ibudget {command} FILE")
    words: list[str] = gdb.string_to_argv(argument)
    return os.path.expanduser(words[0] if len(words) == 1 else argument)


def stepi(run: Run, argument: str) -> None:
    """Run the selected thread for N more instructions, at native speed.
    Usage: ibudget stepi [N]
    Other threads take the turns that the schedule gives them meanwhile."""
    thread = run.selected()
    count = run.live().ask("parse", text=argument or "1")["count"]
    run.live().ask("pause", thread=thread["number"], count=thread["count"] + count)
    resume(run, thread["number"])


def threads(run: Run, argument: str) -> None:
    """List each thread's name, count and state, and what it waits for.
    Usage: ibudget threads"""
    state = run.latest().ask("describe", waits=True)
    ids = {thread.ptid[1]: thread.num for thread in gdb.selected_inferior().threads()}
    selected = gdb.selected_thread().ptid[1] if gdb.selected_thread() else 0
    gdb.write(f"  {'Name':<6}{'Id':<5}{'Instructions':>15}  State\n")
    for thread in state["threads"]:
        mark = "*" if thread["tid"] == selected else " "
        gdb.write(f"{mark} T{thread['number']:<5}{ids.get(thread['tid'], '-'):<5}"
                  f"{thread['count']:>15,}  {thread['state']}  {thread['wait']}".rstrip() + "\n")
    gdb.write(f"  {'all':<11}{state['instructions']:>15,}\n")


def force(run: Run, line: str) -> None:
    if not gdb.selected_inferior().pid:
        restart()
    number = run.live().ask("force", line=line)["thread"]
    resume(run, number)


def run_thread(run: Run, argument: str) -> None:
    """Force one turn, with every other thread held, new ones too.
    Usage: ibudget run Tn COUNT
           ibudget run Tn until LOC [hit K]
           ibudget run Tn until block
           ibudget run Tn until exit
    It replaces what is left of a loaded schedule."""
    force(run, f"run {argument}")


def timeout(run: Run, argument: str) -> None:
    """End a thread's sleep or timed wait, as its timeout would.
    Usage: ibudget timeout Tn"""
    force(run, f"timeout {argument}")


def goto(run: Run, argument: str) -> None:
    """Go to instruction N of the whole run, passing breakpoints.
    Usage: ibudget goto N
    Going backwards runs the program again."""
    if not gdb.selected_inferior().pid and not run.has_run:
        restart()
    count = run.latest().ask("parse", text=argument)["count"]
    state = run.latest().ask("describe")
    with no_breakpoints():
        if count < state["instructions"] or not run.is_live:
            # With no forced turn, running again also keeps the schedule's future.
            path = run.plan.history.path if state["left_plan"] else run.turns
            run.latest().ask("save", path=run.plan.history.emptied() if state["left_plan"]
                             else os.devnull, signalled=run.signalled)
            run.next_turns = path
            restart()
        run.live().ask("pause", thread=0, count=count)
        resume(run)


def save(run: Run, argument: str) -> None:
    """Write the turns so far to a schedule file, which ibudget replay runs.
    Usage: ibudget save FILE"""
    path = path_in(argument, "save")
    run.latest().ask("save", path=os.path.abspath(path), signalled=run.signalled)
    gdb.write(f"Saved the turns so far in {path!r}.\n")


def load(run: Run, argument: str) -> None:
    """Start a schedule's program, and stop in front of its first instruction.
    Usage: ibudget load FILE
    From then on each run follows that schedule, with its arguments and environment."""
    if argument or not run.plan.load_handed_over():
        path = path_in(argument, "load")
        run.plan.load(path, path)
    restart()
    run.live()
    gdb.write("The program is at its first instruction; continue follows the schedule.\n")


class Command(gdb.Command):
    def __init__(self, run: Run, name: str, action: Action, completion: int) -> None:
        self.__doc__ = inspect.getdoc(action)
        super().__init__(f"ibudget {name}", gdb.COMMAND_RUNNING, completion)
        self._run, self._action = run, action

    def invoke(self, argument: str, from_tty: bool) -> None:
        if self._action in (save, load):
            self.dont_repeat()
        try:
            self._action(self._run, argument.strip())
        except gdb.error as error:
            raise gdb.GdbError(str(error)) from None


class Prefix(gdb.Command):
    """Count instructions, and force, save and replay thread schedules."""

    def __init__(self) -> None:
        super().__init__("ibudget", gdb.COMMAND_RUNNING, gdb.COMPLETE_COMMAND, True)

    def invoke(self, argument: str, from_tty: bool) -> None:
        if argument:
            raise gdb.GdbError(f"ibudget: unknown command {argument!r}; see help ibudget")
        gdb.execute("help ibudget")


class Count(gdb.Function):
    """The selected thread's count, also where $icount is not renewed, as in thread apply.
    Usage: $_icount()"""

    def __init__(self, run: Run) -> None:
        super().__init__("_icount")
        self._run = run

    def invoke(self) -> int:
        self._run.update_icount()
        return int(self._run.selected()["count"]) if self._run.is_live else 0


class Start(gdb.Function):
    """The extension's own: the program is about to be started."""

    def __init__(self, run: Run) -> None:
        super().__init__("_ibudget_start")
        self._run = run

    def invoke(self) -> int:
        self._run.ids.expect(self._run.plan.first_pid)
        return 0


def register() -> None:
    run = Run(Plan())
    Prefix()
    Count(run)
    for name, action, completion in (
            ("stepi", stepi, gdb.COMPLETE_NONE), ("threads", threads, gdb.COMPLETE_NONE),
            ("run", run_thread, gdb.COMPLETE_LOCATION), ("timeout", timeout, gdb.COMPLETE_NONE),
            ("goto", goto, gdb.COMPLETE_NONE), ("save", save, gdb.COMPLETE_FILENAME),
            ("load", load, gdb.COMPLETE_FILENAME)):
        Command(run, name, action, completion)
    if run.ids.are_ours:
        Start(run)
        ids.call_before_each_start("if $_ibudget_start()\nend")
    # gdb has no event for a change of the selected thread.
    gdb.execute("define hookpost-thread\nif $_icount()\nend\nend")
