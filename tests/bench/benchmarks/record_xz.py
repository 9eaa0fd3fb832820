# SPDX-License-Identifier: GPL-2.0
"""`xz -T4` of source code, in blocks that give each thread some."""

from collections.abc import Iterator

from figure import Figure
from recording import compare

SETUP = "cat /usr/lib/python3*/*.py >all; head -c 2M all >sources; rm all"


def run() -> Iterator[Figure]:
    return compare("xz -T4", SETUP, ["xz", "-T4", "--block-size=256KiB", "sources"])
