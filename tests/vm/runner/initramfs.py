# SPDX-License-Identifier: GPL-2.0
"""The guest's first file system: busybox, tests/vm/guest, modules, and this run's settings."""

import os
import shlex
import shutil
from pathlib import Path

from . import cache, debian
from .host import VM, run
from .kernels import Kernel


def build(scratch: Path, kernel: Kernel, modules: list[Path], settings: dict[str, str],
          command: list[str]) -> Path:
    machine = kernel.machine
    busybox = cache.entry(f"busybox-{machine.debian_arch}", "fetching busybox",
                          lambda directory: debian.unpack(["busybox-static"], directory,
                                                          machine.debian_arch))
    tree = scratch / "initramfs"
    # init moves this directory to /run/ibudget in the final root.
    kept = tree / "ibudget"
    _copy([VM / "guest/init", *kernel.boot_modules], tree)
    _copy([next(busybox.glob("**/bin/busybox")), machine.build / "vm/relay",
           VM / "guest/session"], kept)
    _copy(modules, kept / "modules")

    settings = settings | {"boot_modules": " ".join(path.name for path in kernel.boot_modules)}
    lines = [f"{name}={shlex.quote(value)}" for name, value in settings.items()]
    lines.append(f"set -- {shlex.join(command)}\n")
    (kept / "settings").write_bytes(os.fsencode("\n".join(lines)))

    for path in tree.rglob("*"):
        path.chmod(0o755)
    names = "\n".join(str(path.relative_to(tree)) for path in sorted(tree.rglob("*")))
    archive = scratch / "initramfs.cpio"
    run("cpio", "--create", "--format=newc", "--owner=0:0", "-O", archive, cwd=tree,
        data=names.encode())
    return archive


def _copy(files: list[Path], directory: Path) -> None:
    directory.mkdir(parents=True, exist_ok=True)
    for file in files:
        shutil.copy(file, directory)
