# SPDX-License-Identifier: GPL-2.0
"""Options of the whole suite, and its last line."""

import pathlib

from guest import CONFIGURATIONS


def pytest_addoption(parser):
    parser.addoption("--guest", action="append", choices=list(CONFIGURATIONS),
                     help="run only the tests of this guest (may be repeated)")
    parser.addoption("--without-guest", action="append", choices=list(CONFIGURATIONS), default=[],
                     help="leave out the tests of this guest (may be repeated)")
    parser.addoption("--cpus", type=int, choices=[1, 2],
                     help="run only the tests that need this many of the host's cores")
    parser.addoption("--stress", action="store_true", help="use the large counts")
    parser.addoption("--tally", type=pathlib.Path, metavar="FILE",
                     help="add a line of the counts to this file")


def pytest_collection_modifyitems(config, items):
    if not config.getoption("stress"):
        config.hook.pytest_deselected(
            items=[item for item in items if item.get_closest_marker("stress")])
        items[:] = [item for item in items if not item.get_closest_marker("stress")]


def pytest_unconfigure(config):
    reporter = config.pluginmanager.get_plugin("terminalreporter")
    if not reporter or not reporter.stats or config.option.collectonly:
        return

    def count(*outcomes):
        return sum(len(reporter.stats.get(outcome, [])) for outcome in outcomes)

    counts = [count("passed"), count("failed", "error"), count("skipped", "xfailed")]
    if tally := config.getoption("tally"):
        with tally.open("a") as file:
            print(*counts, file=file)
    passed, failed, skipped = counts
    reporter.write_line(f"{passed} passed, {failed} failed"
                        + (f", {skipped} skipped" if skipped else ""))
