# SPDX-License-Identifier: GPL-2.0
"""Run the named benchmarks, or all, inside the guest. The exit status is 1 if a target is missed.

A benchmark is a file in benchmarks/ with a function `run() -> Iterator[Figure]`.
"""

import faulthandler
import importlib
import os
import pkgutil
import sys

import benchmarks
from commands import ON_ARM64, launch, measure

# A benchmark that takes longer has hung, and ends the run with a traceback.
PATIENCE_SECONDS = 300


def main(names: list[str]) -> int:
    known = [module.name for module in pkgutil.iter_modules(benchmarks.__path__)
             if (module.name == "arm64") == ON_ARM64]
    for name in names:
        if name not in known:
            sys.exit(f"bench: there is no benchmark {name!r}; choose from {', '.join(known)}")

    faulthandler.dump_traceback_later(PATIENCE_SECONDS, exit=True)
    margin = measure(launch("pmu", 0)).margin
    print(f"Under emulation: Linux {os.uname().release}, {os.cpu_count()} CPUs, margin {margin}",
          flush=True)
    verdicts = []
    for name in names or known:
        faulthandler.dump_traceback_later(PATIENCE_SECONDS, exit=True)
        for figure in importlib.import_module(f"benchmarks.{name}").run():
            print(f"\n{name}: {figure}", flush=True)
            verdicts.append(figure.verdict)
    print(f"\n{verdicts.count('met')} met, {verdicts.count('MISSED')} missed")
    return int("MISSED" in verdicts)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
