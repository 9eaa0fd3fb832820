# SPDX-License-Identifier: GPL-2.0
"""Runs to the first failure with no counter, against those with one."""

from collections.abc import Iterator

from figure import Figure
from searches import BUGS, MORE_BUGS, runs_of, search_all

GUESTS = ["intel"]
SEEDS = 5


def run() -> Iterator[Figure]:
    counted = runs_of("by branches", search_all(BUGS + MORE_BUGS, 0, seeds=SEEDS))
    yield counted
    uncounted = runs_of("with no counter",
                        search_all(BUGS + MORE_BUGS, 0, clock="none", seeds=SEEDS))
    yield uncounted
    yield Figure("runs with no counter over those by branches", uncounted.value / counted.value,
                 [none / one for none, one in zip(uncounted.rounds, counted.rounds)],
                 f"{uncounted.value:.1f} against {counted.value:.1f}", at_most=1.5)
