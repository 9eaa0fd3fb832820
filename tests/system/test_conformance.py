# SPDX-License-Identifier: GPL-2.0
"""A few of the tests of `make conformance`, which has the rest."""

import pytest

from judge import Judge, run_plainly
from suites import all_modules

MODULES = {module.name: module for module in all_modules()}
SLICE = {
    "python/test_asyncio/test_waitfor": ["AsyncioWaitForTest.test_wait_for",
                                         "AsyncioWaitForTest.test_cancel_wait_for"],
    "go/context": ["TestDeadline", "TestTimeout", "TestSimultaneousCancels"],
    "go/time": ["TestSleep", "TestAfterFunc", "TestAfterTick"],
    "go/os/signal": ["TestSignal", "TestNotifyContextStop"],
}


@pytest.mark.guests("6.12x1")
@pytest.mark.parametrize("name", SLICE)
def test_what_passes_plainly_passes_under_a_schedule_and_replays(guest, name):
    module, tests = MODULES[name], SLICE[name]
    baseline = run_plainly(guest, module, tests)
    assert set(baseline.passed) == set(tests)
    faults = Judge(lambda: guest, module, baseline, split=False).faults(tests)
    assert not faults, "\n".join(f"{test} ({fault.stage}): {fault.text}"
                                 for test, fault in faults.items())
