# SPDX-License-Identifier: GPL-2.0
"""The CPUs that a guest can stand for. docs/develop/guest.md describes each."""

import dataclasses
import enum
from dataclasses import dataclass, field
from pathlib import Path

from .host import BUILD


class Pmu(enum.Enum):
    NONE = enum.auto()
    # arm64's, which counts instructions only, and only with one CPU.
    QEMU = enum.auto()
    # The plugin's, under the driver of vpmu.ko or under Linux's own.
    VPMU = enum.auto()
    LINUX = enum.auto()


@dataclass(frozen=True)
class Profile:
    arch: str
    # The argument of QEMU's -cpu.
    cpu: str
    # Parameters of vpmu.ko and of ibudget.ko, and the kernel's own.
    knobs: dict[str, int] = field(default_factory=dict)
    module_parameters: str = ""
    kernel_arguments: tuple[str, ...] = ()
    pmu: Pmu = Pmu.VPMU
    least_cpus: int = 1

    @property
    def plugin(self) -> Path | None:
        return BUILD / f"vm/pmu-{self.arch}.so" if self.pmu in (Pmu.VPMU, Pmu.LINUX) else None


# Linux's drivers lower the sample rate when their handlers are slow, as all emulated code is.
SLOW_HANDLERS = ("sysctl.kernel.perf_cpu_time_max_percent=99",)


def _x86(identity: str, erms: str = "off", hypervisor: str = "off") -> str:
    """Five-level paging and byte-wise string copies are both slow to emulate.

    With SMAP, QEMU 7.2 faults on the user's own stack in a user-mode iret or far return.
    """
    return f"max,la57=off,smap=off,erms={erms},hypervisor={hypervisor}{identity}"


def _intel(model: int, name: str) -> str:
    return f",vendor=GenuineIntel,family=6,model={model},stepping=4,model-id=Emulated {name}"


def _arm64(cpu: str, **errors: int) -> Profile:
    knobs = {"delay_least": 20, "delay_most": 1000, "ipi_delay": 500, **errors}
    return Profile("arm64", cpu, knobs, kernel_arguments=SLOW_HANDLERS, pmu=Pmu.LINUX)


SAPPHIRE_RAPIDS = _intel(0x8f, "Sapphire Rapids")
ZEN_3 = ",vendor=AuthenticAMD,family=25,model=1,stepping=1,model-id=Emulated Zen 3"
CORTEX_A55 = 0x412fd050
EVERY_CPU, ODD_CPUS = 0xff, 0xaa

# Rates of faults that strike at random times are in instructions, of a nanosecond each.
DRIVER_KNOBS = {"lose": 1, "min_period": 2}
INTEL_KNOBS = DRIVER_KNOBS | {
    "nr_counters": 8, "branch_event": 0x11c4, "far_branch_event": 0x40c4, "interrupt_event": 0x01cb,
    "overcount": 1, "delay_least": 5, "delay_most": 125, "interrupt_error": 20,
    "watchdog": 10_000_000}
HASWELL_KNOBS = INTEL_KNOBS | {
    "nr_counters": 5, "branch_event": 0x01c4, "min_period": 32,
    "rep_undercount": 1, "rep_undercount_odds": 2}
ZEN_KNOBS = {
    "overcount": 1, "delay_least": 20, "delay_most": 400, "delay_tail": 10_000,
    "delay_far_tail": 60_000, "drop": 1000, "drop_counters": 2, "x87_overcount": 1,
    "speclock_rollback": 100_000}
CLOUD_KNOBS = {
    "drop": 10_000, "drop_counters": 0, "cpuid_uncounted": 1, "dead_events": 1,
    "max_period": 2**31 - 1, "freeze": 200_000_000, "watchdog": 0}
CLOUD_AMD_KNOBS = DRIVER_KNOBS | ZEN_KNOBS | CLOUD_KNOBS | {
    "nr_counters": 6, "branch_event": 0xd1, "unseen_exits": 1_000_000, "speclock_stuck": EVERY_CPU}

ZEN = Profile("x86_64", _x86(ZEN_3), ZEN_KNOBS, "disable_speclockmap=1", SLOW_HANDLERS, Pmu.LINUX)
CLOUD = Profile("x86_64", _x86(SAPPHIRE_RAPIDS, erms="on", hypervisor="on"),
                INTEL_KNOBS | CLOUD_KNOBS,
                kernel_arguments=("sysctl.kernel.perf_event_max_sample_rate=250",))

PROFILES = {
    "intel": Profile("x86_64", _x86(SAPPHIRE_RAPIDS, erms="on"), INTEL_KNOBS),
    "intel-haswell": Profile("x86_64", _x86(_intel(0x3c, "Haswell"), erms="on"), HASWELL_KNOBS),
    "intel-fred": Profile("x86_64", _x86(SAPPHIRE_RAPIDS, erms="on"), INTEL_KNOBS | {"fred": 1}),
    "intel-hybrid": Profile("x86_64", _x86(_intel(0x97, "Alder Lake"), erms="on"),
                            INTEL_KNOBS | {"hybrid": 1, "small_cores": ODD_CPUS},
                            least_cpus=2),
    "zen": ZEN,
    "zen-speclockmap": dataclasses.replace(ZEN, module_parameters=""),
    "cloud": CLOUD,
    "cloud-amd": dataclasses.replace(
        CLOUD, cpu=_x86(ZEN_3, hypervisor="on"), module_parameters=ZEN.module_parameters,
        knobs=CLOUD_AMD_KNOBS),
    "cloud-no-pmu": dataclasses.replace(CLOUD, pmu=Pmu.NONE),
    "cloud-cpuid": dataclasses.replace(CLOUD, knobs=CLOUD.knobs | {"cpuid_untrapped": 1}),
    "neoverse": _arm64("neoverse-n1"),
    "neoverse-faults": _arm64("neoverse-n1", faults_counted=1),
    "neoverse-svc": _arm64("neoverse-n1", svc_uncounted=1),
    "neoverse-little": _arm64(f"neoverse-n1,midr={CORTEX_A55}", phantom_branch=100),
}

# With no --profile: QEMU's own CPU, and a perfect counter of instructions.
PLAIN = {"x86_64": Profile("x86_64", _x86("")),
         "arm64": Profile("arm64", "cortex-a76", pmu=Pmu.QEMU)}
