# SPDX-License-Identifier: GPL-2.0
"""Runs to the first failure, where most of a run is not stepped."""

from collections.abc import Iterator

from figure import Figure
from searches import runs_to_failure


def run() -> Iterator[Figure]:
    yield runs_to_failure("a million unrelated instructions a thread", 1_000_000)
