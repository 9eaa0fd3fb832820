# SPDX-License-Identifier: GPL-2.0
"""What the tests of stat, trace and mix share."""

import json

import arch
from guest import program

GZIP = ["/bin/gzip", "-c", "LICENSES/GPL-2.0"]
WORKERS = program("workers")
# A terminal's escape, a C1 control, a new line, a space and a byte that is not UTF-8.
ODD = "a\x1b[1m\u009b\n \udcff"
ODD_AS_TEXT = r"a\x1b[1m\xc2\x9b\x0a \xff"
ODD_IN_JSON = "a\x1b[1m\u009b\n \\xff"


def report(guest, command, *arguments, status=0, timeout=60):
    result = guest.run(["ibudget", command, "--json", *arguments], timeout=timeout)
    assert result.status == status, result.stderr[-2000:]
    return json.loads(result.stderr.splitlines()[-1])


def workers(threads):
    return [WORKERS, *"x" * (threads - 1)]


def workers_by_cpu(threads, cpus=2):
    """What each thread of workers.S but the first runs on CPUs 0 and 1, counted in its source."""
    halves = [(2 + 1 + 1000 * n + 5, 1 + 1000 * n + 3) for n in range(1, threads)]
    return [{"0": first, "1": second} if cpus > 1 else {"0": first + second}
            for first, second in halves]


def workers_loop(instructions):
    """The counts by mnemonic of that many instructions of the loop in workers.S."""
    return dict.fromkeys(arch.WORKERS_LOOP, instructions // len(arch.WORKERS_LOOP))


def workers_counts(threads):
    first = 7 + 9 * (threads - 1) + 3 + 3
    return [first] + [sum(cpus.values()) for cpus in workers_by_cpu(threads)]


def assert_is_text(output):
    assert all(character.isprintable() or character == "\n" for character in output), output


def assert_nothing_is_held(guest):
    assert json.loads(guest.check(["ibudget", "list", "--json"])) == {"budgets": []}
