# SPDX-License-Identifier: GPL-2.0
"""Runs in the guest: one module of CPython's tests, with results in the words of `go test -v`.

Usage: driver.py MODULE [FILE_OF_TEST_NAMES]

unittest's own runner keeps tracebacks until the end, so a later hang would lose them.
"""

import os
import sys
import time
import unittest

MODULE = sys.argv[1]


def say(line):
    """Some tests replace sys.stdout."""
    os.write(1, f"{line}\n".encode(errors="replace"))


def name_of(test):
    return test.id().removeprefix(f"{MODULE}.")


def tests_of(suite):
    for test in suite:
        yield from tests_of(test) if isinstance(test, unittest.TestSuite) else [test]


class Result(unittest.TestResult):
    def __init__(self):
        super().__init__()
        # Some tests replace the module's clocks.
        self.clock = time.monotonic
        self.verdict, self.start = None, 0

    def startTest(self, test):
        say(f"=== RUN   {name_of(test)}")
        self.verdict, self.start = "PASS", self.clock()

    def stopTest(self, test):
        say(f"--- {self.verdict}: {name_of(test)} ({self.clock() - self.start:.2f}s)")

    def addError(self, test, err):
        super().addError(test, err)
        say(self.errors[-1][1])
        self.verdict = "FAIL"

    addFailure = addError

    def addSubTest(self, test, subtest, err):
        if err:
            self.addError(subtest, err)

    def addSkip(self, test, reason):
        say(reason)
        if self.verdict == "PASS":
            self.verdict = "SKIP"

    def addUnexpectedSuccess(self, test):
        super().addUnexpectedSuccess(test)
        self.verdict = "FAIL"


def main():
    try:
        tests = list(tests_of(unittest.defaultTestLoader.loadTestsFromModule(
            __import__(MODULE, fromlist=["*"]))))
    except unittest.SkipTest:
        tests = []
    if sys.argv[2:]:
        with open(sys.argv[2]) as file:
            chosen = set(file.read().split())
        tests = [test for test in tests if name_of(test) in chosen]
    result = Result()
    unittest.TestSuite(tests).run(result)
    say("\nPASS" if result.wasSuccessful() else "\nFAIL")
    return not result.wasSuccessful()


if __name__ == "__main__":
    sys.exit(main())
