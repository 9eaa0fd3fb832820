# SPDX-License-Identifier: GPL-2.0
"""The intervals of mix --sample, against the binomial distribution."""

import math
import subprocess

import pytest

from guest import BUILD

INTERVALS = BUILD / "unit/intervals"
SHARES = [*(2**-power for power in range(7, 30)), *(n / 200 for n in range(1, 200))]


def intervals(samples):
    lines = subprocess.check_output([INTERVALS, str(samples)], text=True).splitlines()
    return [tuple(map(float, line.split())) for line in lines]


@pytest.mark.parametrize("samples", [1, 2, 7, 40, 400])
def test_a_row_misses_within_its_part_of_five_percent(samples):
    """So a table of any number of rows holds as a whole, 95 times in 100."""
    table = intervals(samples)
    for share in SHARES:
        miss = sum(math.comb(samples, hits) * share**hits * (1 - share)**(samples - hits)
                   for hits, (low, high) in enumerate(table) if not low <= share <= high)
        assert miss <= 0.05 * share, share


def test_an_interval_says_something():
    low, high = intervals(400)[200]
    assert 0.43 < low < 0.5 < high < 0.57
