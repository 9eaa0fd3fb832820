# SPDX-License-Identifier: GPL-2.0
"""Fixtures, and an order of the tests in which each guest boots once."""

import collections
import pathlib
import shutil
import tempfile

import pytest

from guest import BUILD, CONFIGURATIONS, Machine, cpus_of
from selection import STRESS_ONLY, chosen_slice, guest_name, guests_of, select
from skips import reason_to_skip

VERDICT = "test_clean_log_and_unload"


def cores_for(item):
    """The few that need no guest go with those of two CPUs."""
    return cpus_of(guest_name(item)) if guest_name(item) else 2


def pytest_generate_tests(metafunc):
    if "configuration" in metafunc.fixturenames:
        metafunc.parametrize("configuration", guests_of(metafunc.definition))


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(config, items):
    order = [None, *CONFIGURATIONS]
    chosen = config.getoption("guest") or [
        name for name in order if name not in STRESS_ONLY or config.getoption("stress")]
    wanted = [item for item in select(items, config.getoption("stress"))
              if guest_name(item) in set(chosen) - set(config.getoption("without_guest"))
              and config.getoption("cpus") in (None, cores_for(item))]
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
        terminalreporter.write_line(f"IBUDGET_SLICE={chosen_slice()} selects these tests again")


@pytest.fixture(scope="session")
def machine():
    machine = Machine()
    yield machine
    complaints = machine.verdict()
    if complaints:
        pytest.fail(complaints, pytrace=False)


@pytest.fixture
def guest(request, machine, configuration):
    """The running guest. It outlives the test, so put back whatever the test changes."""
    guest = machine.guest(configuration)
    guest.fixed_addresses = not (request.config.getoption("stress")
                                 or request.node.get_closest_marker("random_addresses"))
    return guest


@pytest.fixture
def real_ids(guest):
    """With no pid namespace to be had, a scheduled program sees the tool and can signal it."""
    with guest.settings("/proc/sys/user", max_pid_namespaces=0):
        yield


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
