# SPDX-License-Identifier: GPL-2.0
"""A real program's wall time under record and under replay, over that of a plain run."""

import faulthandler
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from commands import sharing_a_cpu
from figure import Figure

ROUNDS = 3
PATIENCE_SECONDS = 300
TARGET = 1.5


def timed(command: list[str], directory: Path) -> float:
    """On one CPU, and at fixed addresses, since QEMU translates code afresh at each new one."""
    faulthandler.dump_traceback_later(PATIENCE_SECONDS, exit=True)
    with sharing_a_cpu():
        start = time.monotonic()
        done = subprocess.run(["setarch", "-R", *command], cwd=directory, stdin=subprocess.DEVNULL,
                              stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)
        seconds = time.monotonic() - start
    if done.returncode:
        sys.exit(f"bench: {' '.join(command)} ended with status {done.returncode}\n{done.stderr}")
    return seconds


def record(schedule: Path, command: list[str]) -> list[str]:
    return ["ibudget", "record", "--schedule", str(schedule), "--", *command]


def replay(schedule: Path) -> list[str]:
    return ["ibudget", "replay", "--check", str(schedule)]


def compare(title: str, setup: str, command: list[str]) -> Iterator[Figure]:
    """Each run has a fresh copy of the directory that the shell text `setup` fills."""
    with tempfile.TemporaryDirectory() as name:
        template, work, schedule = (Path(name, part) for part in ("template", "work", "schedule"))
        template.mkdir()
        subprocess.run(["sh", "-ec", setup], cwd=template, check=True)

        def in_a_copy(words: list[str]) -> float:
            shutil.copytree(template, work)
            seconds = timed(words, work)
            shutil.rmtree(work)
            return seconds

        ways = command, record(schedule, command), replay(schedule)
        plain, recorded, replayed = zip(*([in_a_copy(way) for way in ways] for _ in range(ROUNDS)))
    for way, times in ("record", recorded), ("replay", replayed):
        yield Figure(f"{way} of {title}, wall time over that of a plain run",
                     min(times) / min(plain), [slow / fast for slow, fast in zip(times, plain)],
                     f"{min(times):.2f} s against {min(plain):.2f} s", at_most=TARGET)
