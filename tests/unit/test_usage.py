# SPDX-License-Identifier: GPL-2.0
"""What the tool answers before it needs the module."""

import re
import subprocess

import pytest

from guest import BUILD


def ibudget(*arguments):
    return subprocess.run([BUILD / "bin/ibudget", *arguments], capture_output=True, text=True)


@pytest.mark.parametrize("arguments, cause", [
    ([], "nothing to do"),
    (["frobnicate"], "unknown command 'frobnicate'"),
    (["--frobnicate"], "unknown or ambiguous option '--frobnicate'"),
    (["-qz"], "unknown option '-z'"),
    (["--after"], "--after needs a value"),
    (["--after", "1", "-o"], "-o needs a value"),
    (["--json=yes"], "--json takes no value"),
    (["--", "true"], "no budget"),
    (["--after", "1"], "no program"),
    (["--after", "1", "-p", "1", "true"], "both -p and"),
    (["--after", "1", "-p", "1", "--clean-env"], "environment"),
    (["--after", "", "true"], "'' is empty"),
    (["--after", "-5", "true"], "'-5' is negative"),
    (["--after", "1.5", "true"], "'1.5' is fractional"),
    (["--after", "1,5k", "true"], "'1,5k' is ambiguous"),
    (["--after", "1e30", "true"], "'1e30' is too large"),
    (["--after", "--", "true"], "'--' is not a number"),
    (["--after", "1\n\x1b[2J\udcff", "true"], r"'1\x0a\x1b[2J\xff' is not a number"),
    (["--margin", "x"], "--margin 'x' is not a number"),
    (["--engine", "none"], "not an engine"),
    (["--then", "nap"], "not an action"),
    (["--thread", "T0"], "not a thread"),
    (["--from", "a.c:"], "no line number"),
    (["--env", "=1"], "names no variable"),
    (["-p", "412 413"], "not a process or thread id"),
    (["-p", "412,413"], "not a process or thread id"),
    (["-p", "4k"], "not a process or thread id"),
    (["-p", "0"], "not a process or thread id"),
    (["-p", "4294967297"], "not a process or thread id"),
    (["stat"], "no program"),
    (["stat", "-r", "0", "true"], "out of range"),
    (["stat", "-r", "2", "-p", "1"], "cannot be repeated"),
    (["trace", "--skip", "-1", "true"], "'-1' is negative"),
    (["trace", "--then", "gdb", "true"], "choose continue or kill"),
    (["trace", "--then", "kill", "true"], "add --count"),
    (["mix", "--by", "colour", "true"], "not a grouping"),
    (["mix", "--seed", "1", "true"], "add --sample"),
    (["mix", "--sample", "--period", "5", "true"], "out of range"),
    (["list", "all"], "'all' is one word too many"),
    (["monitor", "-p", "1"], "unknown option '-p'"),
])
def test_usage_error_is_one_line_with_cause_and_next_step(arguments, cause):
    done = ibudget(*arguments)
    assert (done.returncode, done.stdout) == (125, "")
    assert re.fullmatch(r"ibudget: .+; .+\n", done.stderr)
    assert cause in done.stderr


def test_version():
    done = ibudget("--version")
    assert done.returncode == 0
    assert re.fullmatch(r"ibudget \d+\.\d+\.\d+\n", done.stdout)


def test_help_has_examples():
    done = ibudget("--help")
    assert (done.returncode, done.stderr) == (0, "")
    assert "  ibudget --after 50000 -- ./app\n" in done.stdout


@pytest.mark.parametrize("command", ["stat", "trace", "mix", "record", "replay", "explore", "races",
                                     "check", "list", "monitor", "doctor"])
def test_each_command_has_help(command):
    done = ibudget(command, "--help")
    assert (done.returncode, done.stderr) == (0, "")
    assert done.stdout.startswith(f"Usage: ibudget {command} ")
    assert "\n      --json " in done.stdout
    assert f"  ibudget {command} " in ibudget("--help").stdout
