# SPDX-License-Identifier: GPL-2.0
"""Run the named benchmarks, or all. The exit status is 1 if a target is missed.

    bench.py --boot [NAME...]   on the host: boot each guest that they ask for, once
    bench.py [NAME...]          inside a guest

A benchmark is a file in benchmarks/ with a function `run() -> Iterator[Figure]`. It runs in the
guest "plain", which has two CPUs and a perfect counter, unless it lists others:

    GUESTS = ["intel", "zen", "neoverse", "no-pmu"]

A name is a profile of tests/vm/run, or one of guests.OPTIONS. All but "plain" have one CPU. In
run(), guests.this_guest() gives the name, and guests.tally() counts NMIs, traps and MSR accesses.
"""

import faulthandler
import importlib
import os
import pkgutil
import subprocess
import sys
from pathlib import Path

import benchmarks
import guests
from commands import launch, measure

ROOT = Path(__file__).resolve().parents[2]
# A benchmark that takes longer has hung, and ends the run with a traceback.
PATIENCE_SECONDS = 300
GUEST_SECONDS = 14400
KNOWN = [module.name for module in pkgutil.iter_modules(benchmarks.__path__)]


def guests_of(name: str) -> list[str]:
    usual = ["arm64" if name == "arm64" else "plain"]
    return list(getattr(importlib.import_module(f"benchmarks.{name}"), "GUESTS", usual))


def boot(guest: str, names: list[str]) -> int:
    if guests.is_arm64(guest):
        subprocess.run([ROOT / "scripts/install-deps", "build", "guest", "arm64"], check=True)
    else:
        subprocess.run([ROOT / "scripts/install-deps", "build", "guest", "bench"], check=True)
    return subprocess.call([
        ROOT / "tests/vm/run", *guests.options_of(guest), "--timeout", str(GUEST_SECONDS),
        "--make", "programs" if guests.is_arm64(guest) else "bench-build",
        "--", sys.executable, "-B", __file__, *names])


def boot_each(names: list[str]) -> int:
    by_guest: dict[str, list[str]] = {}
    for name in names:
        for guest in guests_of(name):
            by_guest.setdefault(guest, []).append(name)
    return max(boot(guest, chosen) for guest, chosen in by_guest.items())


def run_here(names: list[str]) -> int:
    faulthandler.dump_traceback_later(PATIENCE_SECONDS, exit=True)
    counter = f"margin {measure(launch('pmu', 0)).margin}" if guests.has_counter() else "no counter"
    print(f"Under emulation: guest {guests.this_guest()}, Linux {os.uname().release}, "
          f"{os.cpu_count()} CPUs, {counter}", flush=True)
    verdicts = []
    for name in names:
        faulthandler.dump_traceback_later(PATIENCE_SECONDS, exit=True)
        for figure in importlib.import_module(f"benchmarks.{name}").run():
            print(f"\n{name}: {figure}", flush=True)
            verdicts.append(figure.verdict)
    print(f"\n{verdicts.count('met')} met, {verdicts.count('MISSED')} missed\n")
    return int("MISSED" in verdicts)


def main(arguments: list[str]) -> int:
    names = [word for word in arguments if word != "--boot"]
    for name in names:
        if name not in KNOWN:
            sys.exit(f"bench: there is no benchmark {name!r}; choose from {', '.join(KNOWN)}")
    if "--boot" in arguments:
        return boot_each(names or KNOWN)
    return run_here(names or [name for name in KNOWN if guests.this_guest() in guests_of(name)])


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
