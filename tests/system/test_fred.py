# SPDX-License-Identifier: GPL-2.0
"""Schedules on a CPU that traps at once behind a stepped call. test_cases.py has its stops."""

import pytest

import schedules
from guest import ARCH, program

if ARCH == "x86_64":
    @pytest.mark.guests("intel-fred", "debugx1")
    def test_a_call_that_is_looked_at_first_brings_no_further_trap(guest, scratch):
        """The program steps over six instructions, two of them calls, which trap only there."""
        traps = 6 if guest.name == "intel-fred" else 4
        command = [program("schedules/steps_itself")]
        assert guest.run(command).status == traps
        assert schedules.record(guest, scratch / "s", command, timeout=10).status == traps
        assert schedules.replay(guest, scratch / "s", timeout=10).status == traps
