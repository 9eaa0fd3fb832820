# SPDX-License-Identifier: GPL-2.0
"""Runs a module's tests plainly, under record and under replay, and finds those that are bad."""

import dataclasses

import workspace
from guest import GuestError
from suites import Transcript

PLAIN_TIMEOUT = 900
# A run under a schedule has this long, and some multiple of its plain time.
LEAST_TIMEOUT = 30
SLOWDOWN = 40
RECORD = ["ibudget", "record", "--schedule", workspace.SCHEDULE, "--"]
REPLAY = ["ibudget", "replay", "--check", workspace.SCHEDULE]


class NoBaseline(Exception):
    """A plain run did not come to its end."""


@dataclasses.dataclass
class Baseline:
    """A plain run."""
    seconds: float
    passed: dict  # the seconds of each test
    others: dict  # the verdict of each

    def seconds_for(self, tests):
        left_out = sum(self.passed.values()) - sum(self.passed[test] for test in tests)
        # Tests that run in parallel add up to more than the whole.
        return max(self.seconds - left_out, *(self.passed[test] for test in tests), 0)


@dataclasses.dataclass
class Fault:
    stage: str
    text: str


@dataclasses.dataclass
class Breakdown(Fault):
    """A run that hung, died or diverged."""
    transcript: Transcript


def run_plainly(guest, module, tests=None):
    run = workspace.run(guest, module.setup(tests), module.command(tests), PLAIN_TIMEOUT)
    said = Transcript(run.stdout)
    if run.timed_out or not said.complete:
        raise NoBaseline(f"{module.name} does not end plainly: {run.complaint()}\n"
                         f"{run.stdout[-1000:]}")
    return Baseline(run.seconds,
                    {test: said.seconds[test] for test in said.verdicts if said.passed(test)},
                    {test: word for test, word in said.verdicts.items() if word != "PASS"})


@dataclasses.dataclass
class Judge:
    get_guest: object  # gives a running guest, even if the last run has killed one
    module: object
    baseline: Baseline
    slowdown: float = SLOWDOWN
    split: bool = True
    note: object = print
    recordings: int = 0
    breakdowns: int = 0

    def faults(self, tests):
        """The Fault of each test that is not good."""
        outcome = self._attempt(tests)
        if not isinstance(outcome, Breakdown):
            return outcome
        self.breakdowns += 1
        said = outcome.transcript
        if len(tests) == 1:
            return {tests[0]: Fault(outcome.stage, f"{outcome.text}\n{said.account(tests[0])}")}
        suspect = next((test for test in reversed(said.started)
                        if test in tests and not said.passed(test)), None)
        self.note(f"{self.module.name}: the {outcome.stage} of {len(tests)} tests broke down in "
                  f"{suspect or 'none of them'}: {outcome.text}")
        # What breaks down with no test at all would do so with each.
        if not self.split or (not suspect and isinstance(self._attempt([]), Breakdown)):
            return dict.fromkeys(tests, Fault(outcome.stage, outcome.text))
        parts = halves(tests)
        if suspect:
            before = [test for test in tests if test in said.verdicts and test != suspect]
            after = [test for test in tests if test not in said.verdicts and test != suspect]
            parts = [[suspect], before, *halves(after)]
        return {test: fault for part in parts if part for test, fault in self.faults(part).items()}

    def _attempt(self, tests):
        """One recording and its replay. Returns a Breakdown, or else what faults() does."""
        self.recordings += 1
        stage = "record"
        try:
            workspace.forget(self.get_guest())
            run, recorded = self._run([*RECORD, *self.module.command(tests)], tests)
            if run.status not in (0, 1) or not recorded.complete:
                return Breakdown(stage, run.complaint(), recorded)
            warnings = [line for line in run.stderr.splitlines() if line.startswith("ibudget:")]
            stage = "replay"
            run, replayed = self._run(REPLAY, tests)
            if run.status:
                return Breakdown(stage, run.complaint(), replayed)
        except GuestError as error:
            return Breakdown(stage, str(error), Transcript(""))
        faults = {}
        for test in tests:
            if not recorded.passed(test):
                faults[test] = Fault("record", "\n".join([recorded.account(test), *warnings[-5:]]))
            elif not replayed.passed(test):
                faults[test] = Fault("replay", f"{replayed.account(test)}\n{run.complaint()}")
        return faults

    def _run(self, command, tests):
        run = workspace.run(self.get_guest(), self.module.setup(tests), command,
                            LEAST_TIMEOUT + self.slowdown * self.baseline.seconds_for(tests))
        return run, Transcript(run.stdout)


def halves(tests):
    return [tests[:len(tests) // 2], tests[len(tests) // 2:]]
