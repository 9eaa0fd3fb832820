# SPDX-License-Identifier: GPL-2.0
"""What a program's registers are after N instructions, found without the product."""

import dataclasses
import functools
import os
import re
import subprocess

import arch
from guest import program

LIMIT = 20000


@dataclasses.dataclass
class Trace:
    states: list  # states[n] has the registers that are known after n instructions
    status: int  # as wait() gives it; None if the trace was cut short

    @property
    def total(self):
        """The exit call counts, a fatal instruction does not."""
        return len(self.states) - os.WIFSIGNALED(self.status)

    def without(self, registers):
        return Trace([{name: value for name, value in state.items() if name not in registers}
                      for state in self.states], self.status)

    def mismatch(self, count, registers):
        if count >= len(self.states):
            return "the program has ended by then"
        return differences(self.states[count], registers)


def differences(expected, registers):
    return ", ".join(f"{name} is {registers[name]:#x}, not {value:#x}"
                     for name, value in expected.items() if registers.get(name, value) != value)


def parse(text):
    lines = [line.split() for line in text.splitlines()]
    status = int(lines.pop()[1], 16) if lines[-1][0] == "end" else None
    return Trace([arch.state([int(word, 16) for word in line]) for line in lines], status)


class Listing:
    """A program's labels and the addresses of its instructions, from binutils."""

    def __init__(self, name):
        symbols = subprocess.check_output([arch.NM, program(name)], text=True)
        self.labels = {label: int(address, 16)
                       for address, label in re.findall(r"^(\w+) . (\S+)$", symbols, re.M)}
        code = subprocess.check_output([arch.OBJDUMP, "-d", "--no-show-raw-insn", program(name)],
                                       text=True)
        self.code = {int(pc, 16): text for pc, text in re.findall(r"^ +(\w+):\t(.*)", code, re.M)}

    def between(self, first, end):
        return [pc for pc in self.code if self.labels[first] <= pc < self.labels[end]]

    def follow(self, span):
        """The stops of `first:end`, or of a handler `at>first:end` that is entered from `at`."""
        at, _, labels = span.rpartition(">")
        pcs = self.between(*labels.split(":"))
        return [self.labels[at], *pcs[1:]] if at else pcs


listing = functools.cache(Listing)


@functools.cache
def trace(name):
    """The trace of an assembly program: by its PATH comments if it has any, or else stepped."""
    source = (arch.SOURCES / f"{name}.S").read_text()
    if spans := " ".join(re.findall(r"PATH: (.*)", source)).split():
        return Trace([{arch.PC: pc} for span in spans for pc in listing(name).follow(span)], 0)
    # Pids and stack addresses differ between any two runs, so they cannot be expected of a third.
    first, second = (parse(arch.run_oracle([program(name)], LIMIT)) for _ in range(2))
    assert first.status == second.status
    states = [dict(a.items() & b.items()) for a, b in zip(first.states, second.states, strict=True)]
    assert all(arch.PC in state for state in states)
    return Trace(states, first.status)


class Periodic:
    """An endless program in which every register moves by a fixed amount in each lap."""

    def __init__(self, name):
        self._states = trace(name).states
        starts = [count for count, state in enumerate(self._states)
                  if state[arch.PC] == listing(name).labels["lap"]]
        self._start, self._period = starts[2], starts[3] - starts[2]
        assert len(starts) > 5
        assert all(self.at(count) == state for count, state in enumerate(self._states))

    def at(self, count):
        if count < self._start:
            return self._states[count]
        laps, offset = divmod(count - self._start, self._period)
        first, second = (self._states[self._start + offset + n * self._period] for n in (0, 1))
        return {name: value + laps * (second[name] - value) for name, value in first.items()}

    def mismatch(self, count, registers):
        return differences(self.at(count), registers)


periodic = functools.cache(Periodic)


class Spin:
    """The closed form of the program `spin`."""

    @staticmethod
    def mismatch(count, registers):
        true_count = arch.spin_count(listing("spin"), registers)
        return "" if true_count == count else f"the registers are those after {true_count}"
