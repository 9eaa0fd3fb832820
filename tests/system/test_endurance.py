# SPDX-License-Identifier: GPL-2.0
"""Dying owners, crowds of threads and reloading. The guest's verdict adds the log and leaks."""

import pytest

from guest import program
from users import cases, open_to_all, run_case

pytestmark = pytest.mark.guests("6.12x1", "6.12x2", "debug")


@pytest.mark.parametrize("case", cases("owners"))
def test_no_thread_outlasts_its_owner(guest, case):
    with open_to_all(guest):
        run_case(guest, case)


@pytest.mark.parametrize("case", cases("crowd"))
def test_a_crowd(guest, scale, case):
    threads = scale(50 if guest.name in ("debug", "kcsan") else 1000, 1000)
    with open_to_all(guest):
        guest.check(["env", f"THREADS={threads}", program("safety/crowd"), case.split("/")[1]],
                    timeout=300)


@pytest.mark.guests("debug")
def test_reloading(guest, scale):
    guest.check(f'{program("safety/reload")} "$IBUDGET_MODULES/ibudget.ko" {scale(6, 100)}',
                timeout=600)
