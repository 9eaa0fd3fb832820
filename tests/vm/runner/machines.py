# SPDX-License-Identifier: GPL-2.0
"""What differs from one guest architecture to the next."""

from dataclasses import dataclass
from pathlib import Path

from .host import BUILD


@dataclass(frozen=True)
class Machine:
    debian_arch: str
    qemu: tuple[str, ...]
    kernel_arguments: tuple[str, ...]
    # The cross compiler's prefix. Such a guest has a /usr of its own, and QEMU's own PMU.
    triplet: str = ""

    @property
    def foreign(self) -> bool:
        return bool(self.triplet)

    @property
    def build(self) -> Path:
        return BUILD / self.debian_arch if self.foreign else BUILD

    @property
    def kbuild_variables(self) -> list[str]:
        return [f"ARCH={self.debian_arch}", f"CROSS_COMPILE={self.triplet}-"] * self.foreign


MACHINES = {
    "x86_64": Machine(
        debian_arch="amd64",
        # The pc board computes its interrupt routing in ACPI code, which takes the debug kernel
        # over a minute; q35 has a table.
        qemu=("qemu-system-x86_64", "-machine", "q35,i8042=off,sata=off,smbus=off"),
        # The host's scheduler disturbs the guest's checks of its timers.
        kernel_arguments=("console=ttyS0", "tsc=reliable", "no_timer_check", "vsyscall=xonly",
                          "unknown_nmi_panic"),
    ),
    "arm64": Machine(
        debian_arch="arm64",
        qemu=("qemu-system-aarch64", "-machine", "virt,gic-version=3"),
        kernel_arguments=("console=ttyAMA0", "kpti=off"),
        triplet="aarch64-linux-gnu",
    ),
}
