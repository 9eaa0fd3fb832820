# SPDX-License-Identifier: GPL-2.0
"""The arm64 oracle: qemu-aarch64's log of every instruction, read as a list of stops.

It cannot judge children, exec, seccomp, a call that restarts after a handler, or instructions that
the kernel emulates.
"""

import itertools
import re
import resource
import subprocess

QEMU = ["qemu-aarch64", "-cpu", "cortex-a76", "-singlestep", "-strace", "-d", "exec,cpu,nochain"]
# QEMU's stack is always in one place. A longer environment moves it.
PADDINGS = itertools.count(0, 64)
X0, PC, PSTATE = 0, 32, 33
# QEMU starts a program with only Z set, and Linux with no flag, so that value tells nothing.
INITIAL_FLAGS = 0x4
LENGTH = 4


def attempts(log):
    """For each instruction that was begun: its registers, and what was logged since the last."""
    since, fields = "", {}
    for line in log:
        if not re.match(r" ?(PC|X\d\d|PSTATE)=", line):
            since += line
            continue
        fields |= re.findall(r"(\w+)=([0-9a-f]+)", line)
        if "PSTATE" in fields:
            names = [*(f"X{number:02}" for number in range(31)), "SP", "PC", "PSTATE"]
            words = [int(fields[name], 16) for name in names]
            if words[PSTATE] >> 28 == INITIAL_FLAGS:
                words[PSTATE] = None
            yield words, since
            since, fields = "", {}


def stops(log):
    """A stop comes before a signal is delivered, where the log has the handler's entry instead."""
    previous = None
    for words, since in attempts(log):
        if not re.search(r"--- SIG\w+ ", since):
            yield words
        elif re.search(r"^\d+ \w+\(", since, re.M):
            behind_call = list(previous)
            behind_call[X0], behind_call[PC] = None, previous[PC] + LENGTH
            yield behind_call
        # Otherwise the last instruction has faulted, and the stop in front of it stands.
        previous = words


def run_oracle(argv, limit):
    """Text in the format of stepper.c, with "-" for a register that is not known."""
    with subprocess.Popen([*QEMU, "-E", f"PADDING={'x' * next(PADDINGS)}", *argv], text=True,
                          env={"PATH": "/usr/bin"}, stderr=subprocess.PIPE,
                          preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
                          ) as qemu:
        lines = [" ".join("-" if word is None else f"{word:x}" for word in words)
                 for words in itertools.islice(stops(qemu.stderr), limit)]
        if len(lines) == limit:
            qemu.kill()
        else:
            code = qemu.wait()
            lines.append(f"end {code << 8 if code >= 0 else -code:x}")
    return "\n".join(lines)
