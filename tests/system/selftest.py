# SPDX-License-Identifier: GPL-2.0
"""Runs tests/vm/pmu/selftest, which measures the emulated PMU through perf_event_open alone."""

import dataclasses

from guest import program

SELFTEST = program("vpmu/selftest")
# The system calls that a counted run makes beside its workload's.
FRAME_CALLS = 3


@dataclasses.dataclass
class Count:
    excess: int  # over what the code adds up to
    signals: int
    extras: list


@dataclasses.dataclass
class Skid:
    interrupt: int  # events after the overflow
    signal: int  # events after the interrupt
    pc: int


def options(branches, extras):
    return [*(["-b", branches] if branches else []),
            *(word for raw in extras for word in ("-x", raw))]


def count(guest, *arguments, branches=None, extras=(), prefix=()):
    """Counts instructions, or the raw event `branches`, and the raw `extras` beside it."""
    output = guest.check([*prefix, SELFTEST, *options(branches, extras), "count", *arguments])
    counted, expected, signals, *others = map(int, output.split())
    return Count(counted - expected, signals, others)


def samples(guest, *arguments, prefix=()):
    lines = guest.check([*prefix, SELFTEST, *arguments]).splitlines()
    return [[int(word) for word in line.split()] for line in lines]


def lateness(counts, period):
    return [count - period * number for number, count in enumerate(counts, 1)]


def skids(guest, workload, overflows, branches=None, extras=()):
    """A Skid for each of the overflows that was not lost."""
    output = guest.check([SELFTEST, *options(branches, extras), "skids", workload, overflows],
                         timeout=300)
    return [Skid(*map(int, line.split())) for line in output.splitlines() if line != "lost"]
