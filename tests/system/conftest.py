# SPDX-License-Identifier: GPL-2.0
"""Decides which guests each test runs in, and orders tests so that each guest boots once."""

import collections
import functools
import os
import pathlib
import shutil
import subprocess
import tempfile

import pytest

from guest import ARCH, BUILD, CONFIGURATIONS, MAIN, ROOT, STAND_INS, Machine, cpus_of
from skips import reason_to_skip

USUAL = ["6.12x1", "debug"]
EVERYWHERE = [*USUAL, "6.12x2", "6.1x2", "6.1x1"]
# These run all the tests of 6.12x2 again, on a newer kernel and under a newer QEMU.
NEWER = ["latest", "trixie"]
# The precise guest takes over a minute to boot.
STRESS_ONLY = ["precise", *NEWER]
# These are slow, and about code that is the same on every architecture.
PORTABLE = {f"test_{name}" for name in ("cli_outputs", "cli_symbols", "explore", "explore_losses",
                                        "explore_verdicts", "gdb", "hangs", "leaks")}
VERDICT = "test_clean_log_and_unload"


def guests_of(node):
    if node.get_closest_marker("no_pmu"):
        return ["nopmu"]
    if marker := node.get_closest_marker("guests"):
        return list(marker.args)
    return EVERYWHERE if node.get_closest_marker("everywhere") else USUAL


def available(names):
    """The guests of this architecture that stand for those named, or else its main one."""
    names = dict.fromkeys(STAND_INS.get(name, name) for name in names)
    return [name for name in names if name in CONFIGURATIONS] or [MAIN]


def guest_name(item):
    return item.callspec.params.get("configuration") if hasattr(item, "callspec") else None


def cores_for(item):
    """Some of the host's tests boot guests of their own."""
    return cpus_of(guest_name(item)) if guest_name(item) else 2


@functools.cache
def chosen_third():
    """IBUDGET_THIRD, or else by the commit, so that each third has its turn and can be repeated."""
    if third := os.environ.get("IBUDGET_THIRD"):
        if third not in ("0", "1", "2", "all"):
            raise pytest.UsageError(f"IBUDGET_THIRD is {third!r}; set it to 0, 1, 2 or all")
        return third
    # A release's archive has no commit.
    head = subprocess.run("git rev-parse --verify -q HEAD", shell=True, cwd=ROOT, text=True,
                          capture_output=True).stdout
    return str(int(head or "0", 16) % 3)


def series_of(item, whole):
    """The tests among which this one runs only every third time, if it does."""
    if guest_name(item) != MAIN:
        return (item.function, guest_name(item)) if item.function in whole else None
    return item.path if ARCH != "x86_64" and item.path.stem in PORTABLE else None


def without_stress(items):
    """A test that the main guest runs whole gets one in three parameter sets in each other."""
    items = [item for item in items if not item.get_closest_marker("stress")]
    whole = {item.function for item in items if guest_name(item) == MAIN}
    positions = collections.Counter()
    for item in items:
        if series := series_of(item, whole):
            triple, place = divmod(positions[series], 3)
            positions[series] += 1
            # A different one of each three, so that the engines take turns.
            if chosen_third() not in ("all", str((place - triple) % 3)):
                continue
        yield item


def pytest_generate_tests(metafunc):
    if "configuration" in metafunc.fixturenames:
        names = guests_of(metafunc.definition)
        if "6.12x1" in names or "6.12x2" in names:
            names = [*names, *NEWER]
        metafunc.parametrize("configuration", available(names))


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(config, items):
    order = [None, *CONFIGURATIONS]
    chosen = config.getoption("guest") or [
        name for name in order if name not in STRESS_ONLY or config.getoption("stress")]
    wanted = [item for item in (items if config.getoption("stress") else without_stress(items))
              if guest_name(item) in chosen and config.getoption("cpus") in (None, cores_for(item))]
    config.hook.pytest_deselected(items=list(set(items) - set(wanted)))
    for item in wanted:
        item.user_properties.append(("guest", guest_name(item) or "host"))
        if reason := reason_to_skip(item):
            item.add_marker(pytest.mark.skip(reason=reason), append=False)
    items[:] = sorted(wanted, key=lambda item: (order.index(guest_name(item)),
                                                item.name.startswith(VERDICT)))


def pytest_terminal_summary(terminalreporter, config):
    """Where the time went. A guest's has its boot in it, and any wait for another run's guest."""
    times = collections.defaultdict(collections.Counter)
    for reports in terminalreporter.stats.values():
        for report in reports:
            if isinstance(report, pytest.TestReport):
                guest = dict(report.user_properties).get("guest", "host")
                times[guest][pathlib.Path(report.fspath).stem] += report.duration
    for guest, files in times.items():
        slowest = ", ".join(f"{name} {seconds:.0f} s" for name, seconds in files.most_common(5))
        terminalreporter.write_line(f"{guest}: {sum(files.values()):.0f} s ({slowest})")
    if not config.getoption("stress"):
        terminalreporter.write_line(f"IBUDGET_THIRD={chosen_third()} selects these tests again")


@pytest.fixture(scope="session")
def machine():
    machine = Machine()
    yield machine
    complaints = machine.verdict()
    if complaints:
        pytest.fail(complaints, pytrace=False)


@pytest.fixture
def guest(machine, configuration):
    """The running guest. It outlives the test, so put back whatever the test changes."""
    return machine.guest(configuration)


@pytest.fixture
def scratch():
    """An empty directory that the host and every user of the guest can write."""
    (BUILD / "scratch").mkdir(exist_ok=True)
    path = pathlib.Path(tempfile.mkdtemp(dir=BUILD / "scratch"))
    path.chmod(0o777)
    yield path
    shutil.rmtree(path)


@pytest.fixture
def scale(request):
    """scale(few, many) is `many` under `make stress`, and otherwise `few`."""
    return lambda few, many: many if request.config.getoption("stress") else few
