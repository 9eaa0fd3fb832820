# SPDX-License-Identifier: GPL-2.0
"""All that the system tests know about arm64, besides tests/programs/aarch64."""

import re

from guest import ROOT

from .qemu_log import run_oracle  # noqa: F401

SOURCES = ROOT / "tests/programs/aarch64"
OBJDUMP, OBJCOPY, NM, STRIP = (f"aarch64-linux-gnu-{tool}"
                               for tool in ("objdump", "objcopy", "nm", "strip"))

# In the order of an event's.
REGISTERS = [*(f"x{number}" for number in range(31)), "sp", "pc", "pstate", "tpidr_el0"]
PC = "pc"
SP = "sp"
# What the endless programs count in. spin.S keeps its handler's notes in the other two.
COUNTER, INTERRUPTED_PC, SIGNAL_COUNTER = "x19", "x20", "x21"
SET_AT_START = ["tpidr_el0"]
SPOILED_BY_STEPPING = []
# The kernel keeps the direction here while a system call tracer looks.
SPOILED_BY_TRACING_CALLS = ["x7"]

# An overflow comes exactly as late as the knob says.
BLOCK = 0
SMALL_SKID = 1
HAS_FAULTY_COUNTERS = False
COUNTING_NOTHING = ["cases/id_register"]
TIMER_INTERRUPT = "arch_timer"
# An arm64 guest cannot tell that it is one.
TROUBLES_WITH_NO_COUNTER = {}

SYSTEM_CALL = "svc"
# What objdump calls the instructions that a schedule's `branches` counts.
COUNTED_BRANCH = r"(b(\.\w+)?|bl|br|blr|ret|[ct]bn?z)(\s|$)"
WORKERS_LOOP = ["sub", "cbnz"]
GENERATED = ["add x0, x1, x2", "ret", "eor x0, x1, x2", "ret", "udiv x0, x1, x2", "ret"]
PROGRAM_OF_32_BITS = "compat"
IFUNC = "memchr"
MUTEX_SIZE = 48

CONDITION_FLAGS = 0xf0000000


def state(words):
    """Registers by name, less what is not known or the program cannot see."""
    registers = {name: word for name, word in zip(REGISTERS, words) if word is not None}
    if "pstate" in registers:
        registers["pstate"] &= CONDITION_FLAGS
    return registers


def unsettled(instruction):
    """No instruction changes a register before it has completed."""
    return []


def is_emulated(instruction):
    """Whether the kernel carries out an instruction, as objdump shows it. It counts nothing."""
    return bool(re.match(r"mrs\s.*_el1", instruction))


def code_bytes(column):
    """objdump's column of code as hex bytes in the order of memory."""
    return bytes.fromhex(column)[::-1].hex()


def uneven_skid(least, spread):
    """The knobs that come closest to a skid that varies."""
    return {"skid": least + spread}
