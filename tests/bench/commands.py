# SPDX-License-Identifier: GPL-2.0
"""The commands that benchmarks compare, and ways to time them."""

import contextlib
import dataclasses
import json
import os
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path

ON_ARM64 = os.uname().machine == "aarch64"
BUILD = Path(__file__).resolve().parents[2] / ("build/arm64" if ON_ARM64 else "build")
PROGRAMS = BUILD / "programs/bench"
ON_ONE_CPU = ["taskset", "-c", "1"]
KILLED_AT_STOP = 124


@dataclasses.dataclass
class Cost:
    """What tests/programs/bench/launch.c prints."""
    seconds: float
    cpu_seconds: float
    traps: int
    margin: int


def program(name: str) -> str:
    return str(PROGRAMS / name)


def launch(method: str, count: int, name: str = "loop") -> list[str]:
    return [program("launch"), method, str(count), program(name)]


def tool(count: int) -> list[str]:
    """The whole job, report included. Only an exact stop ends with KILLED_AT_STOP."""
    return ["ibudget", "--after", str(count), "--strict", "--then", "kill", "-o", os.devnull,
            "--", program("loop")]


def perf_stat() -> list[str]:
    return ["perf", "stat", "-e", "instructions:u", "-o", os.devnull, "--", program("loop")]


def measure(command: list[str]) -> Cost:
    return Cost(**json.loads(subprocess.check_output(command)))


def ptrace_step() -> float:
    """Seconds for a step, with the tracer on the tracee's CPU or not, whichever suits it."""
    steps = 1000
    command = launch("ptrace", steps)
    return min(measure(command).seconds, measure(ON_ONE_CPU + command).seconds) / steps


def _start(command: list[str]) -> int:
    return os.posix_spawnp(command[0], command, os.environ,
                           file_actions=[(os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)])


def _finish(pid: int, command: list[str]) -> float:
    """Wait for the command, and return its CPU time with that of its children."""
    _, status, usage = os.wait4(pid, 0)
    code = os.waitstatus_to_exitcode(status)
    if code != (KILLED_AT_STOP if command[0] == "ibudget" else 0):
        sys.exit(f"bench: {' '.join(command)} ended with status {code}")
    return float(usage.ru_utime + usage.ru_stime)


def wall_time(command: list[str]) -> float:
    start = time.monotonic()
    _finish(_start(command), command)
    return time.monotonic() - start


@contextlib.contextmanager
def sharing_a_cpu() -> Iterator[None]:
    """Commands started here take turns on one CPU, so a slow host slows them all alike."""
    cpus = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {max(cpus)})
    yield
    os.sched_setaffinity(0, cpus)


def cpu_times(commands: list[list[str]]) -> list[float]:
    """The CPU time of each whole command, side by side."""
    with sharing_a_cpu():
        pids = [_start(command) for command in commands]
    return [_finish(pid, command) for pid, command in zip(pids, commands)]


def program_times(launches: list[list[str]]) -> list[float]:
    """The CPU time of each launched program, side by side."""
    with sharing_a_cpu():
        runs = [subprocess.Popen(command, stdout=subprocess.PIPE) for command in launches]
    return [Cost(**json.loads(run.communicate()[0])).cpu_seconds for run in runs]
