# SPDX-License-Identifier: GPL-2.0
"""The whole command with default options, on the counters of real CPUs, against a plain run."""

from collections.abc import Iterator
from statistics import median

import guests
from commands import cpu_times, program, tool
from figure import Figure

GUESTS = ["intel", "zen", "neoverse"]
COUNT = 10**10
ROUNDS = 3


def run() -> Iterator[Figure]:
    guest = guests.this_guest()
    commands = [[*tool(COUNT)[:-1], program("long_loop")], [program("long_loop")]]
    # The first use calibrates.
    cpu_times([tool(0)])
    # An arm64 guest's clock goes by its instructions, so its rounds would all be alike.
    rounds = 1 if guests.is_arm64(guest) else ROUNDS
    ours, plain = zip(*(cpu_times(commands) for _ in range(rounds)))
    ratios = [mine / base for mine, base in zip(ours, plain)]
    yield Figure(f"N = 1e10 on {guest}, the whole command's CPU time over a plain run's",
                 median(ratios), ratios, f"{median(ours):.2f} s against {median(plain):.2f} s",
                 at_most=1.02 if guest == "intel" else 1.1)
