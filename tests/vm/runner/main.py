# SPDX-License-Identifier: GPL-2.0
"""The command line, and the order of the work."""

import argparse
import dataclasses
import signal
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import NoReturn

from . import cache, foreign, initramfs, kernels, modules, qemu, trixie
from .host import BUILD, ROOT, Failure, make, note
from .machines import MACHINES
from .profiles import PLAIN, PROFILES, Pmu, Profile

FAILED = 125
MAX_KNOB = 2**32 - 1


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise Failure(f"{message}: see tests/vm/run --help")


def _number(least: int, most: int) -> Callable[[str], int]:
    def parse(text: str) -> int:
        if not text.isdecimal() or not least <= int(text) <= most:
            raise argparse.ArgumentTypeError(
                f"{text!r} is not a whole number from {least} to {most}")
        return int(text)
    return parse


def _options() -> argparse.Namespace:
    parser = Parser(prog="tests/vm/run", usage="%(prog)s [OPTION...] -- COMMAND...",
                    description="Run COMMAND as root in a QEMU guest that has ibudget loaded.")
    add = parser.add_argument
    add("--arch", choices=MACHINES, help="default: the profile's, or else x86_64")
    add("--profile", choices=PROFILES, metavar="NAME",
        help=f"a CPU with the faults of a real one: {', '.join(PROFILES)}")
    add("--kernel", choices=kernels.NAMES, default="6.12", help="default: %(default)s")
    add("--qemu", choices=["host", trixie.SUITE], default="host",
        help="the installed QEMU (the default), or Debian 13's")
    add("--cpus", type=_number(1, qemu.MAX_CPUS), metavar="N",
        help="default: 2, but 1 with the counter of arm64's plain guest")
    add("--no-pmu", dest="pmu", action="store_false", help="leave out the instruction counter")
    add("--skid", type=_number(0, MAX_KNOB), metavar="N",
        help="delay each overflow by N instructions")
    add("--overcount", type=_number(0, MAX_KNOB), metavar="N",
        help="count N too many for each interrupt and exception")
    add("--precise", action="store_true",
        help="let an interrupt land on any instruction; several times slower")
    add("--timeout", type=_number(1, MAX_KNOB), default=600, metavar="SECONDS",
        help="from boot to power-off; default: %(default)s")
    add("--no-module", dest="module", action="store_false", help="leave out ibudget.ko")
    add("--build-only", action="store_true", help="build, and do not boot")
    add("--sparse", action="store_true", help="check the modules with sparse while building")
    add("--print-source", action="store_true", help="print where the kernel's source is, and exit")
    add("--print-root", action="store_true", help="print where the guest's /usr is from, and exit")
    add("--make", action="append", default=[], metavar="TARGET",
        help="build this for the guest's architecture too, such as programs")
    add("command", nargs="*", metavar="COMMAND")
    options = parser.parse_args()
    if bool(options.command) == (options.build_only or options.print_source or options.print_root):
        parser.error("give either a command after --, or --build-only or a --print option")
    _fit_to_profile(parser, options)
    return options


def _profile(options: argparse.Namespace) -> Profile:
    profile = PROFILES[options.profile] if options.profile else PLAIN[options.arch or "x86_64"]
    return profile if options.pmu else dataclasses.replace(profile, pmu=Pmu.NONE)


def _fit_to_profile(parser: Parser, options: argparse.Namespace) -> None:
    profile = _profile(options)
    if options.arch not in (None, profile.arch):
        parser.error(f"--profile {options.profile} is for {profile.arch}")
    options.arch = profile.arch
    if profile.pmu is Pmu.NONE and (options.skid or options.overcount):
        parser.error("--skid and --overcount need the counter, which this guest leaves out")
    most_cpus = 1 if profile.pmu is Pmu.QEMU else qemu.MAX_CPUS
    options.cpus = options.cpus or min(2, most_cpus)
    if options.cpus < profile.least_cpus:
        parser.error(f"--profile {options.profile} needs {profile.least_cpus} CPUs")
    if options.cpus > most_cpus:
        parser.error(f"QEMU's {options.arch} counter mixes up the CPUs, so --cpus needs --no-pmu "
                     "or --profile")
    if MACHINES[options.arch].foreign and (options.overcount or options.precise
                                           or options.qemu != "host"):
        parser.error("--overcount, --precise and --qemu are for x86_64")


def _knobs(options: argparse.Namespace) -> str:
    knobs = _profile(options).knobs | {name: value for name in ("skid", "overcount")
                                       if (value := getattr(options, name)) is not None}
    return " ".join(f"{name}={value}" for name, value in knobs.items())


def _build(options: argparse.Namespace, kernel: kernels.Kernel) -> list[Path]:
    profile = _profile(options)
    with cache.locked(BUILD / "vm/lock", "another run's build"):
        make(ROOT, *(str(plugin.relative_to(ROOT))
                     for plugin in (qemu.STALE_CODE_PLUGIN, profile.plugin) if plugin))
        make(ROOT, *foreign.make_variables(kernel.machine), "tool", "guest-tools", *options.make)
        has_pmu = profile.pmu is not Pmu.NONE
        return [*(modules.pmu_driver(kernel, options.sparse) if has_pmu else []),
                *(modules.product(kernel, options.sparse) if options.module else [])]


def _run(options: argparse.Namespace) -> int:
    if options.print_source:
        print(kernels.source())
        return 0
    machine = MACHINES[options.arch]
    if options.print_root:
        print(foreign.root(machine.debian_arch) if machine.foreign else "/")
        return 0
    shared = Path.cwd()
    if shared == Path("/"):
        raise Failure("the guest could write to all of /: run from another directory")
    if options.qemu == trixie.SUITE:
        machine = dataclasses.replace(machine, qemu=trixie.qemu(*machine.qemu))
    kernel = kernels.get(options.kernel, machine)
    built = _build(options, kernel)
    if options.build_only:
        return 0

    profile = _profile(options)
    settings = {"kernel": kernel.name, "shared": str(shared), "build": str(machine.build),
                "usr": str(foreign.root(machine.debian_arch) / "usr") if machine.foreign else "",
                "profile": options.profile or "", "knobs": _knobs(options),
                "module_parameters": profile.module_parameters}
    with tempfile.TemporaryDirectory(prefix="ibudget-guest-") as name:
        scratch = Path(name)
        image = initramfs.build(scratch, kernel, built, settings, options.command)
        boot = qemu.Boot(kernel, profile, image, shared, options.cpus, options.precise)
        with cache.lanes(options.cpus):
            return qemu.run(boot, scratch, options.timeout)


def main() -> int:
    for number in signal.SIGHUP, signal.SIGINT, signal.SIGTERM:
        if signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, lambda caught, _: sys.exit(128 + caught))
    try:
        return _run(_options())
    except (Failure, OSError) as failure:
        note(str(failure))
        return FAILED
