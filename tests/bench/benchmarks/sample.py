# SPDX-License-Identifier: GPL-2.0
"""ibudget mix --sample against ibudget stat, which runs the program at full speed."""

import os
from collections.abc import Iterator

from commands import wall_time
from counting import gzip, ibudget
from figure import Figure

ROUNDS = 2
COPIES = 200


def run() -> Iterator[Figure]:
    tail = ["--strict", "-o", os.devnull, "--", *gzip(COPIES)]
    rounds = [(wall_time(ibudget("mix", "--sample", *tail)), wall_time(ibudget("stat", *tail)))
              for _ in range(ROUNDS)]
    sampled, counted = (min(times) for times in zip(*rounds))
    yield Figure("mix --sample of 5e8 instructions of gzip, wall time over that of stat",
                 sampled / counted, [slow / fast for slow, fast in rounds],
                 f"{sampled:.2f} s against {counted:.2f} s")
