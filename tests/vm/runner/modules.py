# SPDX-License-Identifier: GPL-2.0
"""Kernel modules, built out of tree. kbuild writes beside its sources, so it is given links."""

import shutil
from pathlib import Path

from .host import ROOT, VM, make, run
from .kernels import Kernel


def product(kernel: Kernel, sparse: bool) -> list[Path]:
    """ibudget.ko, and ibudget_kunit.ko where the kernel has KUnit."""
    return build(kernel, ROOT, ["Kbuild", "kmod", "include", "tests/kunit"],
                 kernel.machine.build / "kmod" / kernel.name, sparse)


def pmu_driver(kernel: Kernel, sparse: bool) -> list[Path]:
    return build(kernel, VM / "pmu", ["Kbuild", "module", "registers.h"],
                 kernel.machine.build / "vm/pmu" / kernel.name, sparse)


def build(kernel: Kernel, top: Path, parts: list[str], output: Path, sparse: bool) -> list[Path]:
    """Build in `output` the modules that the Kbuild file among the `parts` of `top` names."""
    sources = sorted(path for part in parts for path in [top / part, *(top / part).rglob("*")]
                     if path.is_file())
    # Even with nothing to do kbuild takes seconds, so it is asked only after a change.
    layout = _describe([kernel.image]) + "".join(f"{path}\n" for path in sources)
    if not _recorded(output / ".layout", layout):
        shutil.rmtree(output, ignore_errors=True)
        for path in sources:
            link = output / path.relative_to(top)
            link.parent.mkdir(parents=True, exist_ok=True)
            link.symlink_to(path)
        (output / ".layout").write_text(layout)

    state = _describe([*sources, ROOT / "scripts/patched-exports"])
    if sparse or not _recorded(output / ".built", state):
        make(kernel.headers, f"M={output}", "W=1", "KCFLAGS=-Werror", f"PATH={kernel.search_path}",
             "CONFIG_DEBUG_INFO_BTF_MODULES=", *(["C=2", "CF=-Wsparse-error"] if sparse else []),
             *kernel.machine.kbuild_variables, "modules")
        run(ROOT / "scripts/check-imports", *output.rglob("*.ko"))
        (output / ".built").write_text(state)
    return sorted(output.rglob("*.ko"))


def _describe(paths: list[Path]) -> str:
    return "".join(f"{path} {path.stat().st_mtime_ns}\n" for path in paths)


def _recorded(stamp: Path, text: str) -> bool:
    return stamp.exists() and stamp.read_text() == text
