# SPDX-License-Identifier: GPL-2.0
"""ibudget stat beside the other tools that count instructions, on gzip."""

import os
from collections.abc import Iterator

from commands import wall_time
from counting import gzip, ibudget
from figure import Figure

COPIES = 5
ROUNDS = 2
VALGRIND = ["valgrind", f"--log-file={os.devnull}"]
PEERS = {
    "perf stat": ["perf", "stat", "-e", "instructions:u", "-o", os.devnull, "--"],
    "callgrind": [*VALGRIND, "--tool=callgrind", f"--callgrind-out-file={os.devnull}"],
    "lackey": [*VALGRIND, "--tool=lackey"],
}


def run() -> Iterator[Figure]:
    stat = ibudget("stat", "--strict", "-o", os.devnull, "--")
    for name, peer in PEERS.items():
        rounds = [(wall_time(peer + gzip(COPIES)), wall_time(stat + gzip(COPIES)))
                  for _ in range(ROUNDS)]
        theirs, ours = (min(times) for times in zip(*rounds))
        yield Figure(f"stat of gzip, times faster than {name}", theirs / ours,
                     [slow / fast for slow, fast in rounds], f"{ours:.2f} s against {theirs:.2f} s")
