# SPDX-License-Identifier: GPL-2.0
"""What the benchmarks of stat, trace and mix share."""

from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]


def ibudget(*arguments: str) -> list[str]:
    """A command that ends with its program's status, not at a stop."""
    return [str(ROOT / "build/bin/ibudget"), *arguments]


def gzip(copies: int) -> list[str]:
    """About 2.7M instructions for each copy of its input."""
    return ["/bin/gzip", "-c", *[str(ROOT / "LICENSES/GPL-2.0")] * copies]
