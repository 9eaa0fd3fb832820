# SPDX-License-Identifier: GPL-2.0
"""Runs and seconds to the first failure."""

from collections.abc import Iterator

from figure import Figure
from searches import (BUGS, MORE_BUGS, given_up, runs_of, runs_to_failure, search_all,
                      seconds_of)


def run() -> Iterator[Figure]:
    for title, programs, target in ("bugs", BUGS, 5.6), ("more_bugs", MORE_BUGS, 5):
        table = search_all(programs, 0)
        yield runs_of(title, table, at_most=target)
        yield seconds_of(title, table)
        yield given_up(title, table)
    yield runs_to_failure("30,000 unrelated instructions a thread", 30_000, at_most=30)
