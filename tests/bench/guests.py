# SPDX-License-Identifier: GPL-2.0
"""The guests that a benchmark can name, and what it can learn about the one that it runs in."""

import os
from pathlib import Path

TALLIES = Path("/sys/module/vpmu/parameters")
# The options of tests/vm/run. Any other name is that of a profile, which gets one CPU.
OPTIONS = {
    "plain": ["--cpus", "2"],
    "no-pmu": ["--cpus", "1", "--no-pmu"],
    "arm64": ["--arch", "arm64"],
    "arm64-no-pmu": ["--arch", "arm64", "--cpus", "1", "--no-pmu"],
}


def options_of(guest: str) -> list[str]:
    return OPTIONS.get(guest, ["--cpus", "1", "--profile", guest])


def is_arm64(guest: str) -> bool:
    return guest.startswith(("arm64", "neoverse"))


def has_counter() -> bool:
    return TALLIES.exists()


def this_guest() -> str:
    if profile := os.environ.get("IBUDGET_PROFILE"):
        return profile
    if os.uname().machine == "aarch64":
        return "arm64" if has_counter() else "arm64-no-pmu"
    return "plain" if has_counter() else "no-pmu"


def tally(name: str) -> int:
    """The nmis, traps or msr_accesses that the emulated PMU has seen since the boot."""
    return int((TALLIES / name).read_text())
