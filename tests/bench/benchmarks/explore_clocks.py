# SPDX-License-Identifier: GPL-2.0
"""Runs to the first failure with no counter, against those with one."""

from collections.abc import Iterator

from figure import Figure
from searches import runs_to_failure

GUESTS = ["intel"]
SEEDS = 5


def run() -> Iterator[Figure]:
    counted = runs_to_failure("by branches", 0, seeds=SEEDS)
    yield counted
    uncounted = runs_to_failure("with no counter", 0, clock="none", seeds=SEEDS)
    yield uncounted
    yield Figure("runs with no counter over those by branches", uncounted.value / counted.value,
                 [none / one for none, one in zip(uncounted.rounds, counted.rounds)],
                 f"{uncounted.value:.1f} against {counted.value:.1f}", at_most=1.5)
