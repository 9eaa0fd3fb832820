# SPDX-License-Identifier: GPL-2.0
"""What the tests of the command line share."""

import json
import re
import subprocess

import arch
from guest import ROOT, program

APP = program("cli/pie")
APP_STATUS = 7
NEVER = "1e15"
# Most of these tests are about user space, where a second kernel would show nothing new.
ONE_GUEST = "6.12x1"


def after(guest, count, *arguments, **options):
    return guest.run(["ibudget", "--after", count, *arguments], **options)


def report(guest, count, *arguments, **options):
    return report_of(guest, "--after", count, *arguments, **options)


def report_of(guest, *arguments, **options):
    """The run's result, and its JSON report, which is the last line of stderr."""
    result = guest.run(["ibudget", "--json", *arguments], **options)
    assert result.stderr.endswith("}\n"), result
    return result, json.loads(result.stderr.splitlines()[-1])


def assert_error(result, status, *words):
    assert result.status == status, result
    assert re.fullmatch(r"ibudget: .+; .+\n", result.stderr), result
    for word in words:
        assert word in result.stderr


def line_of(marker, source="app.h"):
    lines = (ROOT / "tests/programs/cli" / source).read_text().splitlines()
    return next(number for number, line in enumerate(lines, 1) if marker in line)


def sled(binary, symbol="sled"):
    """The addresses of the instructions of a function, according to objdump."""
    listing = subprocess.check_output([arch.OBJDUMP, f"--disassemble={symbol}", binary], text=True)
    return [int(address, 16) for address in re.findall(r"^ +(\w+):\t", listing, re.MULTILINE)]


def sled_offset(count):
    addresses = sled(APP)
    return addresses[count] - addresses[0]


def with_running(mode, script, wrapper=""):
    """Shell text that runs `script` once the program, whose pid is $pid, has said "ready"."""
    return f"""fifo=$(mktemp -u); mkfifo $fifo
               {wrapper} {APP} {mode} >$fifo & pid=$!
               read ready <$fifo; rm $fifo
               {script}"""
