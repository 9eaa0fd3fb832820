# SPDX-License-Identifier: GPL-2.0
"""Keeps the scheduler in step with gdb: turns are given only while gdb lets the program run."""

import contextlib
import functools
from collections.abc import Callable
from typing import Any

import gdb

from . import device
from .ids import Ids
from .plan import Plan
from .scheduler import Reply, Scheduler

Handler = Callable[[Any], None]


def reporting(handler: Handler) -> Handler:
    """gdb would print an event handler's error as a Python exception."""
    @functools.wraps(handler)
    def call(event: Any) -> None:
        try:
            handler(event)
        except gdb.GdbError as error:
            gdb.write(f"{error}\n", gdb.STDERR)
    return call


def obstacle() -> str | None:
    """A setting under which gdb would wait for a thread whose turn can never come."""
    if len(gdb.selected_inferior().threads()) < 2:
        return None
    if gdb.parameter("scheduler-locking") in ("on", "step"):
        return "scheduler-locking would stall the schedule; set it off, and use ibudget run"
    if gdb.parameter("displaced-stepping") is False:
        return "a schedule needs displaced-stepping; set it to auto"
    return None


def is_inside_a_call() -> bool:
    frame = gdb.newest_frame()
    with contextlib.suppress(gdb.error):
        while frame and frame.type() != gdb.DUMMY_FRAME:
            frame = frame.older()
        return frame is not None
    return False


class Run:
    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        self.ids = Ids()
        self.next_turns: str | None = None  # for the next run alone, in place of the plan's
        self.turns = plan.turns
        self.last_stop: Reply = {}
        self.commanded = False  # the command that has resumed the program reports its stop
        self.signalled = False  # the program is stopped with a signal to deliver
        self._scheduler: Scheduler | None = None
        self._scheduled_pid = 0
        self._seen_pid: int = gdb.selected_inferior().pid
        self._callers: set[int] = set()  # threads that are in a call from gdb
        self._call_depth = 0
        self._stopped_in_call = False
        gdb.events.cont.connect(reporting(self._on_continue))
        gdb.events.stop.connect(reporting(self._on_stop))
        gdb.events.exited.connect(reporting(self._on_exit))
        gdb.events.inferior_call.connect(reporting(self._on_call))
        gdb.events.before_prompt.connect(self.update_icount)

    @property
    def is_live(self) -> bool:
        return bool(self._scheduled_pid)

    @property
    def has_run(self) -> bool:
        return self._scheduler is not None

    def latest(self) -> Scheduler:
        """That of the program, which is taken over if need be; or that of its last run."""
        if gdb.selected_inferior().pid and not self.is_live:
            self._take_over(late=True)
        if not self._scheduler:
            raise gdb.GdbError("ibudget: the program is not running; start it with starti or run")
        return self._scheduler

    def live(self) -> Scheduler:
        if not gdb.selected_inferior().pid:
            raise gdb.GdbError("ibudget: the program is not running; start it with starti or run")
        return self.latest()

    def thread_with(self, tid: int) -> Reply:
        for thread in reversed(self.latest().ask("describe")["threads"]):
            if thread["tid"] == tid:
                return dict(thread)
        raise gdb.GdbError("ibudget: this thread is under no schedule; select one of those that "
                           "ibudget threads lists")

    def selected(self) -> Reply:
        self.live()
        return self.thread_with(gdb.selected_thread().ptid[1])

    def update_icount(self) -> None:
        count = None
        with contextlib.suppress(gdb.GdbError):
            if self.is_live and gdb.selected_thread():
                count = self.selected()["count"]
        gdb.set_convenience_variable("icount", count)

    def _take_over(self, late: bool) -> None:
        inferior = gdb.selected_inferior()
        if self._scheduler:
            self._scheduler.close()
        self._scheduler, self._scheduled_pid = None, 0
        self._callers.clear()
        self.turns, self.next_turns = self.next_turns or self.plan.turns, None
        is_pinned = self.ids.begin(0 if late else self.plan.first_pid, inferior.pid)
        scheduler = Scheduler("/dev/null" if late else self.turns, self.plan.options)
        threads = sorted(inferior.threads(), key=lambda thread: int(thread.num))
        try:
            for thread in threads:
                request = scheduler.ask("request", tid=thread.ptid[1], late=late)
                scheduler.device.arm(bytes.fromhex(request["bytes"]))
            scheduler.ask("start", pid=inferior.pid, threads=len(threads), pinned=is_pinned)
        except gdb.GdbError:
            scheduler.close()
            raise
        self._scheduler, self._scheduled_pid = scheduler, inferior.pid

    def _on_continue(self, event: Any) -> None:
        inferior = gdb.selected_inferior()
        is_new, self._seen_pid = inferior.pid != self._seen_pid, inferior.pid
        if is_new and inferior.pid and not inferior.was_attached and not self.is_live:
            self._take_over(late=False)
        if not self.is_live or self._callers:
            return
        if why := obstacle():
            self.latest().ask("refuse", why=why, tid=gdb.selected_thread().ptid[1])
        else:
            self.ids.leave_to_program()
            self.latest().ask("go")

    def _take_news(self, action: str) -> None:
        assert self._scheduler
        self.last_stop = self._scheduler.ask(action)
        self.ids.take_back()
        if self.last_stop["news"] and not self.commanded:
            gdb.write(f"ibudget: {self.last_stop['news']}\n", gdb.STDERR)

    def _on_stop(self, event: Any) -> None:
        if not self.is_live or not gdb.selected_thread():
            return
        self._take_news("stop")
        signal = getattr(event, "stop_signal", None)
        if self.last_stop["halted"] and signal == "SIGSTOP":
            gdb.execute("queue-signal 0")
        self.signalled = signal not in (None, "0", "SIGSTOP", "SIGINT", "SIGTRAP")
        if self.signalled:
            # gdb 13 reads each thread's pc as it resumes it, and gives up if an earlier one's
            # signal has killed it by then. This puts them in its cache.
            gdb.execute("thread apply all -q -s output $pc", to_string=True)
        if self._callers and self._call_depth:
            self._stopped_in_call = is_inside_a_call()
        elif self._callers and not is_inside_a_call():
            self._end_call(gdb.selected_thread().ptid[1])
        self.update_icount()

    def _on_exit(self, event: Any) -> None:
        # The next run may have the same id.
        if event.inferior.pid in (self._seen_pid, 0):
            self._seen_pid = 0
        if self.is_live and event.inferior.pid in (self._scheduled_pid, 0):
            self._scheduled_pid, self.signalled = 0, False
            self._take_news("farewell")
            self.update_icount()
        self.ids.make_room()

    def _end_call(self, tid: int) -> None:
        if tid in self._callers:
            self._callers.remove(tid)
            self.latest().device.control(self.thread_with(tid)["number"], device.RESUME)

    def _on_call(self, event: Any) -> None:
        tid = event.ptid[1]
        if isinstance(event, gdb.InferiorCallPostEvent):
            self._call_depth -= 1
            if self.is_live and not self._stopped_in_call:
                self._end_call(tid)
            return
        self._call_depth += 1
        if self.is_live:
            # A call from within an unfinished one leaves the thread suspended.
            self._stopped_in_call = tid in self._callers
            self._callers.add(tid)
            self.latest().device.control(self.thread_with(tid)["number"], device.SUSPEND)
