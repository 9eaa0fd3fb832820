# SPDX-License-Identifier: GPL-2.0
"""The whole command with default options, on the counters of real CPUs, against a plain run."""

import contextlib
import ctypes
import os
from collections.abc import Iterator
from statistics import median

import guests
from commands import cpu_times, program, tool
from figure import Figure

GUESTS = ["intel", "zen", "neoverse"]
COUNT = 10**10
ROUNDS = 3
ADDR_NO_RANDOMIZE = 0x40000


@contextlib.contextmanager
def undisturbed() -> Iterator[None]:
    """Takes out two costs that are the measurement's own.

    QEMU translates the tool afresh at each new address. And the two commands share a CPU, so each
    switch between them moves the counters; real-time slices make those rare.
    """
    personality = ctypes.CDLL(None).personality
    earlier = personality(ADDR_NO_RANDOMIZE)
    os.sched_setscheduler(0, os.SCHED_RR, os.sched_param(1))
    yield
    os.sched_setscheduler(0, os.SCHED_OTHER, os.sched_param(0))
    personality(earlier)


def run() -> Iterator[Figure]:
    guest = guests.this_guest()
    commands = [[*tool(COUNT)[:-1], program("long_loop")], [program("long_loop")]]
    # An arm64 guest's clock goes by its instructions, so its rounds would all be alike.
    rounds = 1 if guests.is_arm64(guest) else ROUNDS
    with undisturbed():
        # The first use calibrates, and the second takes the path of the later ones.
        for _ in range(2):
            cpu_times([tool(10**6)])
        ours, plain = zip(*(cpu_times(commands) for _ in range(rounds)))
    ratios = [mine / base for mine, base in zip(ours, plain)]
    yield Figure(f"N = 1e10 on {guest}, the whole command's CPU time over a plain run's",
                 median(ratios), ratios, f"{median(ours):.2f} s against {median(plain):.2f} s",
                 at_most=1.02 if guest == "intel" else 1.1)
