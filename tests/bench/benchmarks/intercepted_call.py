# SPDX-License-Identifier: GPL-2.0
"""What one call costs under record, under replay, under strace and plainly."""

import os
import tempfile
from collections.abc import Iterator
from pathlib import Path

from commands import program
from figure import Figure
from recording import ROUNDS, record, replay, timed

FEW = 1000
# The tool holds a thread at the first. The module answers the second, so it takes more of those.
MANY = {"fstat": 11_000, "clock_gettime": 41_000}
# A plain call is so quick that it takes this many times more to stand out from the noise.
PLAIN_FACTOR = 50


def one_round(directory: Path, call: str) -> dict[str, float]:
    """Seconds for a call. The difference between two runs leaves out the start."""
    def seconds(calls: int) -> dict[str, float]:
        command = [program("calls"), call, str(calls)]
        plain = timed([program("calls"), call, str(calls * PLAIN_FACTOR)], directory)
        return {"plain": plain / PLAIN_FACTOR,
                "strace": timed(["strace", "-o", os.devnull, *command], directory),
                "record": timed(record(directory / "schedule", command), directory),
                "replay": timed(replay(directory / "schedule"), directory)}

    # The long runs come second, so cold caches would make a call look cheap.
    seconds(1)
    few, many = seconds(FEW), seconds(MANY[call])
    return {way: (many[way] - few[way]) / (MANY[call] - FEW) for way in few}


def figures_of(call: str) -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as directory:
        rounds = [one_round(Path(directory), call) for _ in range(ROUNDS)]
    cost = {way: sorted(each[way] for each in rounds)[ROUNDS // 2] for way in rounds[0]}
    for way in "record", "replay":
        yield Figure(f"{call} under {way}, over the same under strace",
                     cost[way] / cost["strace"], [each[way] / each["strace"] for each in rounds],
                     f"{cost[way] * 1e6:.1f} us against {cost['strace'] * 1e6:.1f} us, and "
                     f"{cost['plain'] * 1e6:.2f} us plainly")


def run() -> Iterator[Figure]:
    for call in MANY:
        yield from figures_of(call)
