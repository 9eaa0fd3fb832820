# SPDX-License-Identifier: GPL-2.0
"""Random calls with races, from tests/programs/fuzz. The guest's verdict adds the log and leaks."""

import contextlib
import errno
import json
import os

import pytest

from guest import program
from users import LIMITS

# In the order of <linux/ibudget.h>, and of fuzz/arena.h.
COMMANDS = ("info arm rearm query cancel intercept control log_create log_advance copy is_shared "
            "borrow mark parting relay").split()
EVENTS = ("status expired overshot lost point exec born exited denied unsupported missed blocked "
          "woken woke syscall quiet cpu log retired returned").split()
RACES = "exits execs forks clones kills stops closes hotplugs owners maps lists passes".split()
# The others take a privileged or 32-bit program, or luck.
USUAL_EVENTS = set(EVENTS) - {"status", "overshot", "lost", "denied", "unsupported", "missed",
                              "retired"}
FIRST_SEED = int(os.environ.get("IBUDGET_SEED", 1))


@contextlib.contextmanager
def failing(guest, what, percent, **more):
    """Have the kernel's fault injection hit what is called from the module, and nothing else."""
    _, size, _, _, _, start, *_ = guest.check(["grep", "^ibudget ", "/proc/modules"]).split()
    directory = f"/sys/kernel/debug/{what}"
    scope = {"require-start": start, "require-end": hex(int(start, 16) + int(size))}
    with guest.settings(directory, verbose=0, times=-1, **scope, **more), \
            guest.settings(directory, probability=percent):
        yield


def fuzz(guest, seed, ioctls, events):
    """Runs until `events` have come too. Returns the names of all that happened."""
    mask = sum(1 << EVENTS.index(name) for name in events)
    command = f"cd {program('fuzz')} && EVENTS={mask} exec ./main {seed} {ioctls}"
    replug = guest.settings("/sys/devices/system/cpu/cpu1", online=1)
    with guest.settings(LIMITS, max_threads=8, max_memory=160 * 1024), \
            replug if guest.cpus > 1 else contextlib.nullcontext():
        tallies = json.loads(guest.check(command, timeout=120 + ioctls / 50))
    assert tallies["ioctls"] >= ioctls
    counts = dict([*zip(COMMANDS, tallies["accepted"]), *zip(EVENTS, tallies["events"]),
                   *zip(RACES, tallies["races"]),
                   *((errno.errorcode.get(n), c) for n, c in enumerate(tallies["errors"]))])
    print(f"seed {seed}: {tallies['ioctls']} ioctls,", {k: v for k, v in counts.items() if v})
    return {name for name, count in counts.items() if count}


def fuzz_with_failures(guest, seed, ioctls, events):
    # vmalloc writes each of its failures to the log, whoever calls it.
    vmalloc = guest.check("grep -m1 -A1 ' __vmalloc_node_range' /proc/kallsyms").splitlines()
    start, end = (f"0x{line.split()[0]}" for line in vmalloc)
    slab = {"ignore-gfp-wait": "N", "reject-start": start, "reject-end": end}
    with failing(guest, "failslab", 3, **slab), failing(guest, "fail_usercopy", 1):
        return fuzz(guest, seed, ioctls, events)


@pytest.mark.guests("debug")
def test_a_slice(guest):
    seen = fuzz_with_failures(guest, FIRST_SEED, 2000, {"expired", "exited"})
    assert seen >= {"arm", "rearm", "expired", "exited", "hotplugs", "ENOMEM"}


@pytest.mark.stress
@pytest.mark.guests("debug")
@pytest.mark.parametrize("seed", range(FIRST_SEED + 1, FIRST_SEED + 5))
def test_a_quarter_of_100000_ioctls(guest, seed):
    assert fuzz_with_failures(guest, seed, 25_000, USUAL_EVENTS) >= {
        *COMMANDS, *RACES, *USUAL_EVENTS, "ENOMEM", "EFAULT", "EINVAL", "E2BIG", "EPERM", "ESRCH",
        "EBUSY", "EACCES", "EIO"}


@pytest.mark.stress
@pytest.mark.guests("6.12x2", "6.1x2")
def test_at_the_pace_of_a_stock_kernel(guest):
    races = [race for race in RACES if race != "hotplugs" or guest.cpus > 1]
    assert fuzz(guest, FIRST_SEED, 50_000, USUAL_EVENTS) >= {*COMMANDS, *races, *USUAL_EVENTS}


@pytest.mark.stress
@pytest.mark.guests("kcsan")
def test_for_data_races(guest):
    """A report ends the guest. Only modules are instrumented, so each watch is of one of them."""
    def watches():
        return int(guest.check("grep setup_watchpoints /sys/kernel/debug/kcsan").split()[1])

    guest.check('grep -q __tsan_read "$IBUDGET_MODULES/ibudget.ko"')
    before = watches()
    assert fuzz(guest, FIRST_SEED, 30_000, USUAL_EVENTS) >= {*COMMANDS, *USUAL_EVENTS}
    assert watches() > before + 10_000
