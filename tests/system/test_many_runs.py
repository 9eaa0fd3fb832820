# SPDX-License-Identifier: GPL-2.0
"""One process makes many runs on the real module, of which a third fail, and keeps nothing."""

import pytest

from cli import ONE_GUEST
from guest import program

# Each way to fail comes once in so many runs. Libraries set up what they keep in the first round.
ROUND = 42
# Both allocators would count what they keep for later as in use.
EXACT_HEAP = "G_SLICE=always-malloc GLIBC_TUNABLES=glibc.malloc.tcache_count=0"
# A block that malloc() hands out again may be 16 bytes larger than the one that it replaces.
SLACK = 512
pytestmark = pytest.mark.guests(ONE_GUEST)


def test_many_runs_leak_no_memory_descriptor_or_child(guest, scale):
    runs = scale(2 * ROUND, 1000)
    output = guest.check(f"""cd $(mktemp -d); trap 'rm -r $PWD' EXIT
        {EXACT_HEAP} {program("many_runs")} {runs} {program("schedules/endings")}""", timeout=1200)
    heap, descriptors, files, children = zip(*(map(int, line.split())
                                               for line in output.splitlines()))
    print(f"runs {ROUND} and {runs}: {heap[ROUND - 1]} and {heap[-1]} bytes,",
          f"{descriptors[ROUND - 1]} and {descriptors[-1]} descriptors")
    assert len(heap) == runs and not any(children)
    assert len(set(descriptors[ROUND - 1:])) == len(set(files[ROUND - 1:])) == 1
    assert heap[-1] <= heap[ROUND - 1] + SLACK
