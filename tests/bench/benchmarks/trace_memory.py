# SPDX-License-Identifier: GPL-2.0
"""The tool's peak memory as one trace goes on. The module's is the log, which the tool maps."""

import json
import os
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path

from counting import gzip, ibudget
from figure import Figure


def peak_kib_after(tool: int, count: int) -> int:
    while not any(budget["owner"] == tool and budget["instructions"] >= count for budget in
                  json.loads(subprocess.check_output(ibudget("list", "--json")))["budgets"]):
        time.sleep(0.5)
    status = Path(f"/proc/{tool}/status").read_text()
    return int(status.split("VmHWM:")[1].split()[0])


def run() -> Iterator[Figure]:
    with subprocess.Popen(ibudget("trace", "-o", os.devnull, "--", *gzip(10)),
                          stdout=subprocess.DEVNULL) as tool:
        early, late = (peak_kib_after(tool.pid, count) for count in (10**6, 10**7))
        tool.terminate()
    yield Figure("peak memory after 10M traced instructions of gzip, over that after 1M",
                 late / early, [late / early], f"{late:,} KiB against {early:,} KiB", at_most=1.05)
