# SPDX-License-Identifier: GPL-2.0
"""Other people's tests: how to start some of them, and how to read what they print."""

import dataclasses
import pathlib
import re
import shlex

from guest import program
from workspace import DIRECTORY, write_file

DRIVER = pathlib.Path(__file__).resolve().with_name("driver.py")
PYTHON_TESTS = pathlib.Path("/usr/lib/python3.11/test")
PYTHON_MODULES = ["test_threading", "test_queue", "test_signal", "test_select", "test_selectors",
                  "test_time", "test_subprocess"]
GO_SOURCES = pathlib.Path("/usr/lib/go-1.19/src")
# rules.mk builds these.
GO_PACKAGES = ["sync", "time", "context", "os/signal"]
ENVIRONMENT = ["env", f"TMPDIR={DIRECTORY}"]

# Go's subtests have a slash in their names, and count as part of their parents.
EVENT = re.compile(r"=== (?:RUN|CONT) +(?P<started>[^\s/]+)$"
                   r"|--- (?P<verdict>PASS|FAIL|SKIP): (?P<ended>[^\s/]+) \((?P<seconds>\S+)s\)$")


@dataclasses.dataclass(frozen=True)
class Module:
    """What one process runs. `tests` is a list of names, or None for all."""
    path: str
    suite = ""

    @property
    def name(self):
        return f"{self.suite}/{self.path}"


class PythonModule(Module):
    suite = "python"
    packages = ["python3.11", "libpython3.11-testsuite"]

    def setup(self, tests):
        return "" if tests is None else write_file("tests", "\n".join(tests))

    def command(self, tests):
        return [*ENVIRONMENT, "PYTHONDONTWRITEBYTECODE=1", "/usr/bin/python3", "-u", "-P",
                str(DRIVER), f"test.{self.path.replace('/', '.')}",
                *([] if tests is None else ["tests"])]


class GoPackage(Module):
    suite = "go"
    packages = ["golang-1.19-go", "golang-1.19-src"]

    def setup(self, tests):
        data = GO_SOURCES / self.path / "testdata"
        return f"ln -s {shlex.quote(str(data))} ." if data.exists() else ""

    def command(self, tests):
        return [*ENVIRONMENT, program(f"conformance/{self.path}.test"), "-test.v", "-test.short",
                *([] if tests is None else [f"-test.run=^({'|'.join(tests)})$"])]


def all_modules():
    asyncio = sorted((PYTHON_TESTS / "test_asyncio").glob("test_*.py"))
    return [*map(PythonModule, PYTHON_MODULES),
            *(PythonModule(f"test_asyncio/{path.stem}") for path in asyncio),
            *map(GoPackage, GO_PACKAGES)]


class Transcript:
    """What a run has said of each test, however far it came."""

    def __init__(self, text):
        self.verdicts = {}
        self.seconds = {}
        self.started = []  # a test that has paused is here again when it goes on
        self.complete = False
        self._lines = {}
        current = None
        for line in text.splitlines():
            event = EVENT.search(line)
            if not event:
                self.complete |= line in ("PASS", "FAIL")
                self._lines.setdefault(current, []).append(line)
            elif event["started"]:
                current = event["started"]
                self.started.append(current)
                self.complete = False
            else:
                current = event["ended"]
                self.seconds[current] = float(event["seconds"])
                # A module may have a test twice.
                if self.verdicts.get(current) != "FAIL":
                    self.verdicts[current] = event["verdict"]

    def passed(self, test):
        return self.verdicts.get(test) == "PASS"

    def account(self, test):
        """Its verdict, and the end of what it printed."""
        return "\n".join([self.verdicts.get(test, "no result"), *self._lines.get(test, [])[-30:]])
