# SPDX-License-Identifier: GPL-2.0
"""A replayed turn of ten instructions, against two threads that hand a futex to each other."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

from commands import program, sharing_a_cpu, wall_time
from figure import Figure

GUESTS = ["intel", "zen", "neoverse"]
ROUNDS = 3
FEW, MANY = 4_000, 24_000


def replay(path: Path, turns: int) -> list[str]:
    path.write_text("".join([
        f"ibudget-schedule 2\ncommand {program('spinners')} 2 0\nrun T1 until all_started\n",
        *(f"run T{2 + turn % 2} 10\n" for turn in range(turns)), "run T1 until exit\n"]))
    return ["env", "ibudget", "replay", "-q", str(path)]


def each(few: list[str], many: list[str]) -> float:
    """The difference between two runs leaves out the start."""
    with sharing_a_cpu():
        return (wall_time(many) - wall_time(few)) / (MANY - FEW)


def run() -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as name:
        replays = replay(Path(name, "few"), FEW), replay(Path(name, "many"), MANY)
        plain_runs = [program("handover"), str(FEW)], [program("handover"), str(MANY)]
        turns, plain = zip(*((each(*replays), each(*plain_runs)) for _ in range(ROUNDS)))
    yield Figure("a turn of ten instructions over a plain hand-over", min(turns) / min(plain),
                 [slow / fast for slow, fast in zip(turns, plain)],
                 f"{min(turns) * 1e6:.0f} us against {min(plain) * 1e6:.1f} us", at_most=10)
