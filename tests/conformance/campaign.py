# SPDX-License-Identifier: GPL-2.0
"""The command line of tests/conformance/run, the cache of plain runs, and the totals."""

import argparse
import collections
import dataclasses
import fnmatch
import hashlib
import json
import re
import subprocess
import sys
import textwrap
import threading
import time
import traceback

import judge
from guest import ARCH, BUILD, ROOT, GuestError, Machine
from suites import DRIVER, all_modules

GUEST = "6.12x1"
OUTPUT = BUILD / "conformance"
LOG = OUTPUT / "log"
MANUAL = ROOT / "docs/develop/conformance.md"
LEAST_PERCENT = 98


def parse_options():
    parser = argparse.ArgumentParser(prog="tests/conformance/run")
    add = parser.add_argument
    add("names", nargs="*", metavar="NAME",
        help="a suite, a module or MODULE::TEST, such as go, python/test_asyncio or "
             "'go/sync::TestPool*'; by default all")
    add("-j", "--jobs", type=int, choices=[1, 2], default=1, help="how many guests run at once")
    add("--list", action="store_true", help="list the modules, with their cached plain runs")
    add("--plain", action="store_true", help="only fill the cache of plain runs")
    add("--no-split", dest="split", action="store_false",
        help="count every test of a run that breaks down as bad")
    add("--slowdown", type=float, default=judge.SLOWDOWN, metavar="N",
        help=f"give a run {judge.LEAST_TIMEOUT} s and N times its plain time; default: %(default)s")
    options = parser.parse_args()
    if ARCH != "x86_64":
        parser.error("the suites run only in the x86-64 guest: unset IBUDGET_ARCH")
    for name in options.names:
        if not any(patterns_for(module, [name]) for module in all_modules()):
            parser.error(f"no module matches {name!r}: see --list")
    return options


def patterns_for(module, names):
    """The patterns by which `names` choose tests of this module."""
    parts = (name.partition("::") for name in names or ["*"])
    return [tests or "*" for modules, _, tests in parts if is_under(module.name, modules, "/")]


def is_under(name, pattern, separator):
    return fnmatch.fnmatchcase(name, pattern) or fnmatch.fnmatchcase(name, f"{pattern}{separator}*")


def cache_of(module):
    versions = subprocess.check_output(["dpkg-query", "-W", "libc6", *module.packages])
    key = hashlib.sha256(versions + DRIVER.read_bytes()).hexdigest()[:12]
    return OUTPUT / "plain" / f"{module.name.replace('/', '.')}-{key}.json"


def cached_baseline(module):
    path = cache_of(module)
    return judge.Baseline(**json.loads(path.read_text())) if path.exists() else None


def describe(module, baseline):
    if not baseline:
        return f"{module.name}: not run yet"
    others = collections.Counter(baseline.others.values())
    return (f"{module.name}: plainly {len(baseline.passed)} pass, {others['FAIL']} fail and "
            f"{others['SKIP']} are skipped, in {baseline.seconds:.1f} s")


def exceptions():
    table = MANUAL.read_text().split("\n## Exceptions\n")[1]
    return set(re.findall(r"^\| `([^`]+::[^`]+)` \| *[^ |]", table, re.M))


class Campaign:
    def __init__(self, options, modules, log):
        self.options = options
        self.waiting = collections.deque(modules)
        self.log = log
        self.lock = threading.Lock()
        self.counted = {}  # whether each test is good, by its full name
        self.errors = []

    def say(self, text):
        head, _, rest = text.partition("\n")
        with self.lock:
            for stream in sys.stdout, self.log:
                print(f"{head}\n{textwrap.indent(rest, '    ')}".rstrip(), file=stream, flush=True)

    def fail(self, text):
        self.errors.append(text.partition("\n")[0])
        self.say(text)

    def next_module(self):
        with self.lock:
            return self.waiting.popleft() if self.waiting else None

    def work(self):
        machine = Machine()
        while module := self.next_module():
            try:
                self.try_module(lambda: machine.guest(GUEST), module)
            except (judge.NoBaseline, GuestError) as error:
                self.fail(str(error))
            except Exception:
                self.fail(f"{module.name}: the harness failed\n{traceback.format_exc()}")
        if complaints := machine.verdict():
            self.fail(complaints)

    def baseline(self, get_guest, module):
        if not (baseline := cached_baseline(module)):
            baseline = judge.run_plainly(get_guest(), module)
            path = cache_of(module)
            path.parent.mkdir(exist_ok=True)
            path.with_suffix(".new").write_text(json.dumps(dataclasses.asdict(baseline), indent=1))
            path.with_suffix(".new").replace(path)
            self.say(describe(module, baseline))
        return baseline

    def try_module(self, get_guest, module):
        baseline = self.baseline(get_guest, module)
        patterns = patterns_for(module, self.options.names)
        tests = [test for test in baseline.passed
                 if any(is_under(test, pattern, ".") for pattern in patterns)]
        if self.options.plain or not tests:
            return
        get_guest()
        start = time.monotonic()
        trial = judge.Judge(get_guest, module, baseline, self.options.slowdown, self.options.split,
                            self.say)
        faults = trial.faults(tests)
        sharing = collections.defaultdict(list)
        for test, fault in faults.items():
            sharing[fault.text].append(f"BAD {module.name}::{test} ({fault.stage})")
        for text, headings in sharing.items():
            for heading in headings[:-1]:
                self.say(heading)
            self.say(f"{headings[-1]}\n{text}")
        self.counted.update({f"{module.name}::{test}": test not in faults for test in tests})
        self.say(f"{module.name}: {len(tests) - len(faults)} of {len(tests)} good in "
                 f"{time.monotonic() - start:.0f} s (plainly {baseline.seconds_for(tests):.0f} s; "
                 f"recordings: {trial.recordings}, broken down: {trial.breakdowns})")

    def sum_up(self):
        if not self.counted:
            self.errors.append("no test that passes plainly was chosen")
            return
        groups = collections.defaultdict(list)
        for name, good in sorted(self.counted.items()):
            groups[name.partition("/")[0]].append(good)
        groups["in all"] = everything = list(self.counted.values())
        for name, group in groups.items():
            self.say(f"{name}: {sum(group)} of {len(group)} good, {sum(group) / len(group):.2%}")
        if 100 * sum(everything) < LEAST_PERCENT * len(everything):
            self.errors.append(f"fewer than {LEAST_PERCENT}% are good")
        listed = exceptions()
        for name in sorted(listed):
            if self.counted.get(name):
                self.say(f"{name} is listed as an exception, but was good")
        if unlisted := sum(not good and name not in listed for name, good in self.counted.items()):
            self.errors.append(f"bad tests that {MANUAL.relative_to(ROOT)} does not list: "
                               f"{unlisted}")


def main():
    options = parse_options()
    modules = [module for module in all_modules() if patterns_for(module, options.names)]
    if options.list:
        print(*(describe(module, cached_baseline(module)) for module in modules), sep="\n")
        return 0
    OUTPUT.mkdir(parents=True, exist_ok=True)
    with LOG.open("w") as log:
        campaign = Campaign(options, modules, log)
        # Daemons, so that Ctrl-C ends the run and boots no further guest.
        workers = [threading.Thread(target=campaign.work, daemon=True) for _ in range(options.jobs)]
        for worker in workers:
            worker.start()
        for worker in workers:
            worker.join()
        if not options.plain:
            campaign.sum_up()
        for error in campaign.errors:
            campaign.say(f"FAILED: {error}")
    return int(bool(campaign.errors))
