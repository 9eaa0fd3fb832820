# SPDX-License-Identifier: GPL-2.0
"""Debian packages, unpacked without being installed."""

import re
import tempfile
from pathlib import Path

from . import cache
from .host import Failure, run

UPDATE = "run apt-get update, on Debian 12 with its security archive"
HOST_ARCH = "amd64"
_updated: set[str] = set()


def apt_options(arch: str) -> list[str]:
    """Another architecture gets package lists of its own, in which nothing is installed."""
    if arch == HOST_ARCH:
        return []
    lists = cache.CACHE / f"apt-{arch}"
    options = [f"-oAPT::Architecture={arch}", f"-oAPT::Architectures={arch},{HOST_ARCH}",
               f"-oDir::State={lists}", "-oDir::State::status=/dev/null", f"-oDir::Cache={lists}",
               "-oDir::Cache::pkgcache=pkgcache.bin", "-oDebug::NoLocking=1"]
    # Old lists name point releases that have left the archive.
    with cache.locked(cache.CACHE / f"apt-{arch}.lock", "another run's apt-get update"):
        if arch not in _updated:
            (lists / "lists/partial").mkdir(parents=True, exist_ok=True)
            run("apt-get", *options, "update")
            _updated.add(arch)
    return options


def field(package: str, name: str, arch: str = HOST_ARCH) -> str:
    """A control field of the version that apt would install."""
    record = run("apt-cache", *apt_options(arch), "show", "--no-all-versions", package,
                 advice=UPDATE).decode()
    match = re.search(rf"^{name}: (.*)", record, re.MULTILINE)
    if not match:
        raise Failure(f"apt knows no {name} of {package}: {UPDATE}")
    return match[1]


def dependencies(package: str, *prefixes: str, arch: str = HOST_ARCH) -> list[str]:
    names = (clause.split()[0] for clause in field(package, "Depends", arch).split(","))
    return [name for name in names if name.startswith(prefixes)]


def unpack(packages: list[str], destination: Path, arch: str = HOST_ARCH) -> None:
    with tempfile.TemporaryDirectory(dir=destination) as downloads:
        run("apt-get", *apt_options(arch), "download", *packages, cwd=Path(downloads),
            advice=UPDATE)
        for archive in Path(downloads).iterdir():
            run("dpkg-deb", "--extract", archive, destination)
