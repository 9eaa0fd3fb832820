# SPDX-License-Identifier: GPL-2.0
"""The guest's kernels: Debian's stock ones, and two with checks, built from Debian's source."""

import hashlib
import lzma
import os
import re
import shutil
import struct
import tempfile
from dataclasses import dataclass
from pathlib import Path

from . import cache, debian, trixie
from .host import VM, Failure, make, run
from .machines import Machine

# Point releases leave the archive, so packages are found through these meta-packages.
STOCK = {"6.1": "linux-{part}-{arch}", "6.12": "linux-{part}-6.12-{arch}"}
NAMES = [*STOCK, "latest", "debug", "kcsan"]
SOURCE_PACKAGE = "linux-source-6.12"
DEBUG_CONFIG = VM / "debug.config"

# The kcsan kernel is the debug kernel without the checks that exclude KCSAN or would slow it down.
NOT_WITH_KCSAN = re.compile(r"CONFIG_(KASAN|UBSAN|PROVE_|DEBUG_(KMEMLEAK|ATOMIC_SLEEP|PREEMPT|LIST)"
                            r"|KUNIT|FAULT_INJECTION|FAIL)")
# Only modules are instrumented, so a far larger share of the accesses can be watched than usual. A
# race with the kernel's own code shows as a value that changes under a watch. allnoconfig leaves
# off the options that excuse plain writes.
KCSAN_OPTIONS = ["CONFIG_KCSAN=y", "CONFIG_KCSAN_EARLY_ENABLE=y", "CONFIG_KCSAN_SKIP_WATCH=200",
                 "CONFIG_KCSAN_SKIP_WATCH_RANDOMIZE=y", "CONFIG_KCSAN_DELAY_RANDOMIZE=y",
                 "CONFIG_KCSAN_REPORT_RACE_UNKNOWN_ORIGIN=y"]

# What the guest needs to reach the host, in loading order. A kernel may have any of them built in.
BOOT_MODULES = ["virtio_ring", "virtio", "virtio_pci_legacy_dev", "virtio_pci_modern_dev",
                "virtio_pci", "virtio_console", "netfs", "fscache", "9pnet", "9pnet_virtio", "9p",
                "overlay"]


@dataclass(frozen=True)
class Kernel:
    name: str
    machine: Machine
    directory: Path
    memory: str

    @property
    def image(self) -> Path:
        return self.directory / "vmlinux"

    @property
    def headers(self) -> Path:
        return self.directory / "build"

    @property
    def search_path(self) -> str:
        """For building modules: a kernel that the host's compiler cannot serve brings its own."""
        return f"{self.directory / 'bin'}:{os.environ['PATH']}"

    @property
    def boot_modules(self) -> list[Path]:
        paths = (self.directory / f"{name}.ko" for name in BOOT_MODULES)
        return [path for path in paths if path.exists()]


def get(name: str, machine: Machine) -> Kernel:
    if name in STOCK:
        stock = cache.entry(f"linux-{name}-{machine.debian_arch}",
                            f"fetching Debian's Linux {name}",
                            lambda directory: _fetch_stock(name, machine, directory))
        return Kernel(name, machine, stock, "2G")
    if machine.foreign:
        raise Failure(f"there is no {name} kernel for {machine.debian_arch}: "
                      f"give --kernel {' or '.join(STOCK)}")
    if name == "latest":
        latest = cache.entry(f"linux-latest-{machine.debian_arch}",
                             "fetching Debian's newest Linux, and its compiler",
                             lambda directory: _fetch_latest(machine, directory))
        return Kernel(name, machine, latest, "2G")
    tree = source()
    version = (tree.parent / "version").read_bytes()
    options, variables = _recipe(name)
    key = hashlib.sha256("\n".join([*options, *variables]).encode() + version).hexdigest()[:12]
    built = cache.entry(f"linux-{name}-{machine.debian_arch}-{key}",
                        f"building the {name} kernel, once (about 20 CPU-minutes)",
                        lambda directory: _build(tree, options, variables, directory))
    # KASAN's set-up and kmemleak's scans take time for every page.
    return Kernel(name, machine, built, "1G")


def source() -> Path:
    """The top of the kernel's source tree."""
    return cache.entry(SOURCE_PACKAGE, f"fetching {SOURCE_PACKAGE}", _fetch_source) / SOURCE_PACKAGE


def _fetch_stock(name: str, machine: Machine, directory: Path) -> None:
    arch = machine.debian_arch

    def package(part: str) -> str:
        meta = STOCK[name].format(part=part, arch=arch)
        found = debian.dependencies(meta, f"linux-{part}-{name}.", arch=arch)
        if not found:
            raise Failure(f"{meta} is not Linux {name} here: {debian.UPDATE}")
        return found[0]

    headers = package("headers")
    kbuild = debian.dependencies(headers, "linux-kbuild", arch=arch)[0]
    debian.unpack([headers, *debian.dependencies(headers, "linux-headers", arch=arch),
                   f"{kbuild}:{debian.HOST_ARCH}"], directory, arch)
    _link_headers(directory / "usr/src" / headers, directory)
    with tempfile.TemporaryDirectory(dir=directory) as scratch:
        files = Path(scratch)
        debian.unpack([package("image")], files, arch)
        _keep_binaries(files, directory)


def _fetch_latest(machine: Machine, directory: Path) -> None:
    with tempfile.TemporaryDirectory(dir=directory) as scratch:
        trixie.fetch_kernel(machine.debian_arch, directory, Path(scratch))
        _keep_binaries(Path(scratch), directory)
    _link_headers(next(directory.glob(f"usr/src/linux-headers-*-{machine.debian_arch}")), directory)


def _link_headers(headers: Path, directory: Path) -> None:
    makefile = headers / "Makefile"
    makefile.write_text(makefile.read_text().replace("/usr/src/", f"{directory}/usr/src/"))
    (directory / "build").symlink_to(headers)


def _keep_binaries(files: Path, directory: Path) -> None:
    (directory / "vmlinux").write_bytes(_decompress(next(files.rglob("vmlinuz*"))))
    for module in files.rglob("*.ko*"):
        stem = module.name.partition(".")[0]
        if stem in BOOT_MODULES:
            data = module.read_bytes()
            (directory / f"{stem}.ko").write_bytes(
                lzma.decompress(data) if module.suffix == ".xz" else data)


def _decompress(bzimage: Path) -> bytes:
    """The ELF kernel inside a bzImage, or any other image as it is.

    Unpacking itself would take the guest seconds. The offsets are those of
    Documentation/arch/x86/boot.rst. The payload ends in its own size.
    """
    image = bzimage.read_bytes()
    if image[0x202:0x206] != b"HdrS":
        return image
    offset, length = struct.unpack_from("<II", image, 0x248)
    start = (image[0x1f1] + 1) * 512 + offset
    return run("zstd", "--decompress", data=image[start:start + length - 4])  # reads xz too


def _fetch_source(directory: Path) -> None:
    (directory / "version").write_text(debian.field(SOURCE_PACKAGE, "Version"))
    debian.unpack([SOURCE_PACKAGE], directory)
    run("tar", "-xf", f"usr/src/{SOURCE_PACKAGE}.tar.xz", cwd=directory)
    shutil.rmtree(directory / "usr")


def _recipe(name: str) -> tuple[list[str], list[str]]:
    """The options of a kernel that is built here, and the variables for its make."""
    options = [line for line in DEBUG_CONFIG.read_text().splitlines() if line.startswith("CONFIG_")]
    if name == "debug":
        return options, []
    kept = [option for option in options if not NOT_WITH_KCSAN.match(option)]
    return [*kept, *KCSAN_OPTIONS], ["KCSAN_SANITIZE=n"]


def _build(tree: Path, options: list[str], variables: list[str], directory: Path) -> None:
    build, wanted = directory / "build", directory / "wanted.config"
    advice = "it needs scripts/install-deps debug-kernel"
    wanted.write_text("".join(f"{option}\n" for option in options))
    make(tree, f"O={build}", f"KCONFIG_ALLCONFIG={wanted}", "allnoconfig", advice=advice)
    dropped = set(options) - set((build / ".config").read_text().splitlines())
    if dropped:
        raise Failure(f"Kconfig dropped {', '.join(sorted(dropped))}: "
                      f"add what they depend on to {DEBUG_CONFIG}")
    make(build, *variables, "vmlinux", "modules", advice=advice)
    (directory / "vmlinux").symlink_to("build/vmlinux")
