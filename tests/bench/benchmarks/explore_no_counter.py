# SPDX-License-Identifier: GPL-2.0
"""A search of pigz on a machine with no counter."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.explore_large import MEGABYTES, PIGZ, explore
from commands import wall_time
from figure import Figure

GUESTS = ["no-pmu"]


def run() -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as name:
        report, _ = explore(Path(name), MEGABYTES, "--time", "10m", "--only-find")
        plain = min(wall_time([*PIGZ, f"{name}/in"]) for _ in range(2))
    assert (report["clock"], report["found"], report["exit_code"]) == ("none", True, 3), report
    each = report["seconds"] / report["runs"]
    yield Figure("a run of the search over a plain run", each / plain, [each / plain],
                 f"{each:.1f} s against {plain:.1f} s; found in run {report['runs']}, with "
                 f"{report['sites']} sites", at_most=3)
