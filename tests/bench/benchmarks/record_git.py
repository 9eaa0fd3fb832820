# SPDX-License-Identifier: GPL-2.0
"""`git gc` of this project's own history up to its first release, from loose objects."""

import shlex
from collections.abc import Iterator

from commands import BUILD
from figure import Figure
from recording import compare

RELEASE = "e4d361e"
SETUP = f"""
git init -q -b main --template= .
git -c safe.directory='*' -C {shlex.quote(str(BUILD.parent))} pack-objects -q --revs --stdout \\
    --window=0 >pack <<END
{RELEASE}
END
git unpack-objects -q <pack
rm pack
git update-ref refs/heads/main {RELEASE}
"""


def run() -> Iterator[Figure]:
    return compare("git gc", SETUP, ["git", "gc", "-q"])
