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

    @property
    def shell_status(self):
        status = self.status
        return 128 + os.WTERMSIG(status) if os.WIFSIGNALED(status) else os.WEXITSTATUS(status)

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


def state_of(words):
    return arch.state([None if word == "-" else int(word, 16) for word in words])


def parse(text):
    lines = [line.split() for line in text.splitlines() if not line.startswith("emulated ")]
    status = int(lines.pop()[1], 16) if lines[-1][0] == "end" else None
    return Trace([state_of(line) for line in lines], status)


def pcs_that_counted(text):
    """From a stepper's text. An instruction that the kernel emulates gives way to the next."""
    pcs = []
    for words in map(str.split, text.splitlines()):
        if words[0] == "emulated":
            pcs[-1] = state_of(words[1:])[arch.PC]
        elif words[0] != "end":
            pcs.append(state_of(words)[arch.PC])
    return pcs


def programs_in(directory):
    """The names of the assembly programs in a directory of this architecture's."""
    return sorted(f"{directory}/{source.stem}" for source in arch.SOURCES.glob(f"{directory}/*.S"))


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


def spin_count(registers):
    """How many instructions spin.S has completed when it has these registers."""
    spin = listing("spin")
    lap = spin.between("lap", "handler")
    handler = spin.between("handler", "end") + spin.between("restorer", "restorer_end")
    pc, in_handler = registers[arch.PC], 0
    if pc in handler[1:]:
        pc, in_handler = registers[arch.INTERRUPTED_PC], handler.index(pc)
    laps, stray = divmod(registers[arch.COUNTER] - lap.index(pc), len(lap) - 1)
    assert not stray, f"{arch.COUNTER} does not belong to this pc: {registers}"
    return (len(spin.between("_start", "lap")) + laps * len(lap) + lap.index(pc)
            + registers[arch.SIGNAL_COUNTER] * len(handler) + in_handler)


class Spin:
    """The closed form of the program `spin`."""

    @staticmethod
    def mismatch(count, registers):
        true_count = spin_count(registers)
        return "" if true_count == count else f"the registers are those after {true_count}"
