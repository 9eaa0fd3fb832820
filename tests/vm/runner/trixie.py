# SPDX-License-Identifier: GPL-2.0
"""Debian 13 and its backports: the newest kernel, the compiler that it wants, and a newer QEMU."""

import contextlib
import os
import shlex
import tempfile
from collections.abc import Iterator
from pathlib import Path

from . import cache, debian
from .host import Failure, run

SUITE = "trixie"
BACKPORTS = f"{SUITE}-backports"
KEYRING = "/usr/share/keyrings/debian-archive-keyring.gpg"


class Archive:
    """apt with lists of its own and nothing installed, so that it needs no root."""

    def __init__(self, state: Path, suites: list[str], kind: str = "deb") -> None:
        self._downloads = state / "archives"
        for directory in state / "lists/partial", self._downloads / "partial":
            directory.mkdir(parents=True)
        mirror = _mirror()
        (state / "sources.list").write_text("".join(
            f"{kind} [signed-by={KEYRING}] {mirror} {suite} main\n" for suite in suites))
        settings = {"Dir::State": state, "Dir::State::status": "/dev/null", "Dir::Cache": state,
                    "Dir::Etc::SourceList": state / "sources.list", "Dir::Etc::SourceParts": "-",
                    "Acquire::Languages": "none", "Debug::NoLocking": "true"}
        self._options = [f"-o{name}={value}" for name, value in settings.items()]
        self._apt_get("update", "--error-on=any")

    def unpack(self, packages: list[str], destination: Path, wanted: str = "*") -> None:
        """Unpack `packages` and all that they depend on, or those whose names match `wanted`."""
        self._apt_get("install", "--download-only", "--yes", "--no-install-recommends", *packages)
        for package in self._downloads.glob(f"{wanted}.deb"):
            run("dpkg-deb", "--extract", package, destination)
        self._apt_get("clean")

    def fetch_packaging(self, source: str, destination: Path) -> None:
        """Download what Debian adds to a source package."""
        self._apt_get("source", "--diff-only", "--only-source", source, cwd=destination)

    def _apt_get(self, *arguments: str, cwd: Path | None = None) -> None:
        run("apt-get", *self._options, *arguments, cwd=cwd,
            advice="apt's mirror must carry Debian 13 and its backports")


def _mirror() -> str:
    """Where this machine gets Debian itself."""
    uris = run("apt-get", "indextargets", "--format", "$(REPO_URI)", "Label: Debian").split()
    if not uris:
        raise Failure(f"apt knows no mirror of Debian: {debian.UPDATE}")
    return uris[0].decode()


@contextlib.contextmanager
def _archive() -> Iterator[Archive]:
    with tempfile.TemporaryDirectory(prefix="ibudget-apt-") as state:
        yield Archive(Path(state), [SUITE, BACKPORTS])


def fetch_kernel(arch: str, root: Path, image: Path) -> None:
    """Unpack the newest kernel's headers and compiler in `root`, and its binaries in `image`."""
    with _archive() as apt:
        apt.unpack([f"--target-release={BACKPORTS}", f"linux-headers-{arch}"], root)
        apt.unpack([f"--target-release={BACKPORTS}", f"linux-image-{arch}"], image, "linux-*")
    _adapt(root, "usr/bin/*-linux-gnu-*", "usr/libexec/gcc/**/*", "usr/lib/linux-kbuild-*/**/*")
    (root / "bin").mkdir()
    for program in root.glob("usr/bin/*"):
        if "-linux-gnu-" in program.resolve().name:
            (root / "bin" / program.name).symlink_to(program)


def qemu(program: str, *arguments: str) -> tuple[str, ...]:
    """The same command, with Debian 13's QEMU and firmware."""
    def fetch(directory: Path) -> None:
        with _archive() as apt:
            apt.unpack(["qemu-system-x86"], directory)
        _adapt(directory, "usr/bin/qemu-system-*")

    usr = cache.entry(f"qemu-{SUITE}", "fetching Debian 13's QEMU", fetch) / "usr"
    return (f"{usr}/bin/{program}", "-L", f"{usr}/share/qemu", "-L", f"{usr}/share/seabios",
            *arguments)


def _adapt(root: Path, *patterns: str) -> None:
    """Have these programs run with the libraries of `root`, which takes no chroot or privilege."""
    libraries = root / "usr/lib/x86_64-linux-gnu"
    loader = shlex.join([f"{libraries}/ld-linux-x86-64.so.2", "--library-path", str(libraries)])
    for program in [path for pattern in patterns for path in root.glob(pattern)]:
        if _is_program(program):
            binary = shlex.quote(str(program.rename(f"{program}.elf")))
            program.write_text(f'#!/bin/sh\nexec {loader} --argv0 "$0" {binary} "$@"\n')
            program.chmod(0o755)


def _is_program(path: Path) -> bool:
    if path.is_symlink() or not path.is_file() or not os.access(path, os.X_OK):
        return False
    with path.open("rb") as file:
        return path.suffix != ".so" and file.read(4) == b"\x7fELF"
