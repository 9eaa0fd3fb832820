# SPDX-License-Identifier: GPL-2.0
"""The build refuses what only Debian's patches export. No guest is booted."""

import re
import tarfile

import pytest

from runner import kernels, modules, trixie
from runner.host import BUILD, ROOT, VM, Failure
from runner.machines import MACHINES


def test_task_work_add_fails_the_build_every_time():
    kernel = kernels.get("6.12", MACHINES["x86_64"])
    for _ in range(2):
        with pytest.raises(Failure, match="imports task_work_add, which mainline"):
            modules.build(kernel, VM / "faulty/unportable", ["Kbuild", "unportable.c"],
                          BUILD / "vm/unportable", sparse=False)


def exports(sign, patch):
    return set(re.findall(rf"^[{sign}]EXPORT_SYMBOL\w*\((\w+)", patch, re.MULTILINE))


@pytest.mark.stress
@pytest.mark.parametrize("suite", ["bookworm", trixie.BACKPORTS])
def test_the_list_has_all_that_debians_patches_export(suite, tmp_path):
    trixie.Archive(tmp_path, [suite], "deb-src").fetch_packaging("linux", tmp_path)
    patched = set()
    with tarfile.open(next(tmp_path.glob("*.debian.tar.*"))) as packaging:
        for member in packaging:
            if member.isfile() and member.name.startswith("debian/patches/"):
                patch = packaging.extractfile(member).read().decode(errors="replace")
                patched |= exports("+", patch) - exports("-", patch)
    assert "task_work_add" in patched
    missing = patched - set((ROOT / "scripts/patched-exports").read_text().splitlines())
    assert not missing, f"add to scripts/patched-exports: {' '.join(sorted(missing))}"
