# SPDX-License-Identifier: GPL-2.0
"""The KUnit suites of tests/kunit, on the debug kernel, as one test for each case."""

import functools
import re

import pytest

from guest import ROOT

CASES = [name for source in sorted(ROOT.glob("tests/kunit/*.c"))
         for name in re.findall(r"\bKUNIT_CASE\w*\((\w+)", source.read_text())]


@functools.cache
def report(guest):
    return guest.check('insmod "$IBUDGET_MODULES/ibudget_kunit.ko" && '
                       "cat /sys/kernel/debug/kunit/*/results && rmmod ibudget_kunit", timeout=300)


@pytest.mark.guests("debugx1")
@pytest.mark.parametrize("case", CASES)
def test_kunit(guest, case):
    verdicts = re.findall(rf"^ *(ok|not ok) \d+ {case}$", report(guest), re.M)
    assert set(verdicts) == {"ok"}, report(guest)
