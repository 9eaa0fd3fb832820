# SPDX-License-Identifier: GPL-2.0
"""Each user's limits on threads and on kernel memory."""

import pytest

from cli import ONE_GUEST, after, assert_error
from users import LIMITS, cases, open_to_all, run_case

pytestmark = pytest.mark.guests(ONE_GUEST)


@pytest.mark.parametrize("case", cases("limits"))
def test_case(guest, case):
    with open_to_all(guest), guest.settings(LIMITS, max_threads=4, max_memory=256 * 1024):
        run_case(guest, case)


def test_the_defaults_are_those_documented(guest):
    assert guest.check(f"cd {LIMITS}; cat max_threads max_memory") == f"4096\n{64 << 20}\n"


@pytest.mark.parametrize("limit, value", [("max_threads", 0), ("max_memory", 0),
                                          ("max_memory", 4096)])
def test_the_tool_names_the_limit(guest, limit, value):
    with guest.settings(LIMITS, **{limit: value}):
        assert_error(after(guest, 1, "true"), 125, f"{LIMITS}/{limit}")
