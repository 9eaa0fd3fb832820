# SPDX-License-Identifier: GPL-2.0
"""ibudget stat against perf stat."""

import os
from collections.abc import Iterator
from statistics import median

from commands import cpu_times, perf_stat, program
from counting import ibudget
from figure import Figure

ROUNDS = 5
VARIANTS: list[list[str]] = [[], ["--per-thread", "--per-cpu"]]


def run() -> Iterator[Figure]:
    for options in VARIANTS:
        command = ibudget("stat", *options, "--strict", "-o", os.devnull, "--", program("loop"))
        rounds = [cpu_times([command, perf_stat()]) for _ in range(ROUNDS)]
        ratios = [ours / perf for ours, perf in rounds]
        ours, perf = (median(times) for times in zip(*rounds))
        yield Figure(f"{' '.join(['stat', *options])} of 1e9 instructions, CPU time over that of "
                     "perf stat", median(ratios), ratios, f"{ours:.3f} s against {perf:.3f} s",
                     at_most=1.02)
