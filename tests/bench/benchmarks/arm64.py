# SPDX-License-Identifier: GPL-2.0
"""Costs in guest instructions, kernel included: the arm64 guest's clock counts one a nanosecond."""

import json
import subprocess
from collections.abc import Iterator

from commands import launch, measure
from figure import Figure

ROUNDS = 3
COUNT = 10**8
WHOLE_LOOP = 10**9
STEPS = 10_000


def instructions(command: list[str]) -> list[float]:
    return [measure(command).seconds * 1e9 for _ in range(ROUNDS)]


def run() -> Iterator[Figure]:
    doctor = json.loads(subprocess.check_output(["ibudget", "doctor", "--json"]))
    plain = min(instructions(launch("counter", WHOLE_LOOP))) * COUNT / WHOLE_LOOP
    for title, margin, at_most in (
            ("the measured margin", 2 * doctor["skid"] + 128, 1.01),
            ("the default, which is at least that of the CPU's family", doctor["margin"],
             float("inf"))):
        ours = instructions(["env", f"MARGIN={margin}", *launch("pmu", COUNT)])
        yield Figure(f"N = 1e8 over a plain run, at {title}: {margin}", min(ours) / plain,
                     [cost / plain for cost in ours], f"{min(ours):,.0f} against {plain:,.0f}",
                     at_most=at_most)

    ptrace, ours = (instructions(launch(method, STEPS)) for method in ("ptrace", "step"))
    yield Figure("a step, times cheaper than by ptrace", min(ptrace) / min(ours),
                 [slow / fast for slow, fast in zip(ptrace, ours)],
                 f"{min(ours) / STEPS:,.0f} against {min(ptrace) / STEPS:,.0f}", at_least=10)
