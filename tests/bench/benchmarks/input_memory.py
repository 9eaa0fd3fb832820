# SPDX-License-Identifier: GPL-2.0
"""The tool's peak memory as the input that it records, and gives back, grows."""

import faulthandler
import hashlib
import random
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from figure import Figure
from recording import PATIENCE_SECONDS, record, replay

SMALL, LARGE = 10, 100


def peak_kib(command: list[str], stdin: bytes, digest: str) -> int:
    faulthandler.dump_traceback_later(PATIENCE_SECONDS, exit=True)
    # time(1) is small, and this interpreter is not: a child's peak starts from its parent's.
    done = subprocess.run(["time", "-f", "%M", *command], input=stdin, capture_output=True)
    if done.returncode or done.stdout != f"{digest}  -\n".encode():
        sys.exit(f"bench: {' '.join(command)} ended with status {done.returncode} and printed "
                 f"{done.stdout!r}; the input's digest is {digest}\n{done.stderr.decode()}")
    return int(done.stderr.split()[-1])


def peaks(megabytes: int) -> tuple[int, int]:
    """A replay has an empty pipe, so the digest shows that it got the recorded input."""
    data = random.Random(1).randbytes(10**6) * megabytes
    digest = hashlib.md5(data).hexdigest()
    with tempfile.TemporaryDirectory() as directory:
        schedule = Path(directory, "schedule")
        return (peak_kib(record(schedule, ["md5sum"]), data, digest),
                peak_kib(replay(schedule), b"", digest))


def run() -> Iterator[Figure]:
    for way, small, large in zip(("record", "replay"), peaks(SMALL), peaks(LARGE)):
        yield Figure(f"{way}: peak memory with {LARGE} MB of input, over that with {SMALL} MB",
                     large / small, [large / small], f"{large:,} KiB against {small:,} KiB",
                     at_most=1.1)
