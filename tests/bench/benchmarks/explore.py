# SPDX-License-Identifier: GPL-2.0
"""Runs to the first failure."""

from collections.abc import Iterator

from figure import Figure
from searches import runs_to_failure


def run() -> Iterator[Figure]:
    yield runs_to_failure("no noise", 0, at_most=10)
    yield runs_to_failure("30,000 unrelated instructions a thread", 30_000, at_most=30)
