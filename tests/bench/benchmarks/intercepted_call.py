# SPDX-License-Identifier: GPL-2.0
"""What one clock_gettime() costs under record, under replay, under strace and plainly."""

import os
import tempfile
from collections.abc import Iterator
from pathlib import Path

from commands import program
from figure import Figure
from recording import ROUNDS, record, replay, timed

FEW, MANY = 1000, 11_000
# A plain call is so quick that it takes this many times more to stand out from the noise.
PLAIN_FACTOR = 50


def one_round(directory: Path) -> dict[str, float]:
    """Seconds for a call. The difference between two runs leaves out the start."""
    def seconds(calls: int) -> dict[str, float]:
        command = [program("clock_calls"), str(calls)]
        plain = timed([program("clock_calls"), str(calls * PLAIN_FACTOR)], directory)
        return {"plain": plain / PLAIN_FACTOR,
                "strace": timed(["strace", "-o", os.devnull, *command], directory),
                "record": timed(record(directory / "schedule", command), directory),
                "replay": timed(replay(directory / "schedule"), directory)}

    # The long runs come second, so cold caches would make a call look cheap.
    seconds(1)
    few, many = seconds(FEW), seconds(MANY)
    return {way: (many[way] - few[way]) / (MANY - FEW) for way in few}


def run() -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as directory:
        rounds = [one_round(Path(directory)) for _ in range(ROUNDS)]
    cost = {way: sorted(each[way] for each in rounds)[ROUNDS // 2] for way in rounds[0]}
    for way in "record", "replay":
        yield Figure(f"clock_gettime under {way}, over the same under strace",
                     cost[way] / cost["strace"], [each[way] / each["strace"] for each in rounds],
                     f"{cost[way] * 1e6:.1f} us against {cost['strace'] * 1e6:.1f} us, and "
                     f"{cost['plain'] * 1e6:.2f} us plainly")
