# SPDX-License-Identifier: GPL-2.0
"""All that the system tests know about x86-64, besides tests/programs/x86_64."""

import re
import subprocess

from guest import ROOT, program

SOURCES = ROOT / "tests/programs/x86_64"
OBJDUMP, OBJCOPY, NM, STRIP = "objdump", "objcopy", "nm", "strip"

# In the order of struct user_regs_struct.
REGISTERS = ("r15 r14 r13 r12 rbp rbx r11 r10 r9 r8 rax rcx rdx rsi rdi orig_rax rip cs eflags "
             "rsp ss fs_base gs_base ds es fs gs").split()
PC = "rip"
SP = "rsp"
# What the endless programs count in. spin.S keeps its handler's notes in the other two.
COUNTER, INTERRUPTED_PC, SIGNAL_COUNTER = "rbx", "r14", "r15"
# These depend on how the program was started.
SET_AT_START = ["cs", "ss", "ds", "es", "fs", "gs", "fs_base", "gs_base"]
# A system call that a debugger steps leaves that debugger's trap flag here.
SPOILED_BY_STEPPING = ["r11"]
SPOILED_BY_TRACING_CALLS = []

# The emulated PMU interrupts at the end of a QEMU block. The assembly programs have none longer.
BLOCK = 32
# The least setting of the knob at which overflows come late.
SMALL_SKID = 0
HAS_FAULTY_COUNTERS = True
# The cases in which something happens between two counts.
COUNTING_NOTHING = ["cases/umip", "cases/rep"]
TIMER_INTERRUPT = "LOC:"
# What doctor finds in such a guest on this architecture alone.
TROUBLES_WITH_NO_COUNTER = {"speclockmap": "skipped"}

SYSTEM_CALL = "syscall"
# What objdump calls the instructions that a schedule's `branches` counts.
COUNTED_BRANCH = r"(j(?!mp)|loop)\w*\s"
# The mnemonics of the loop in workers.S, and the code that count/generated.S makes.
WORKERS_LOOP = ["loop"]
GENERATED = ["inc eax", "ret", "dec eax", "ret", "push rax", "pop rax", "ret"]
PROGRAM_OF_32_BITS = "cli/i386"
# What FIND_BY_IFUNC() calls.
IFUNC = "wmemchr"
MUTEX_SIZE = 40

ADJUST_FLAG = 0x10
RESUME_FLAG = 0x10000


def state(words):
    """Registers by name, less what the architecture leaves open or the program cannot see."""
    registers = dict(zip(REGISTERS, words))
    del registers["orig_rax"]
    registers["eflags"] &= ~(ADJUST_FLAG | RESUME_FLAG)
    return registers


def unsettled(instruction):
    """The registers that an instruction, as objdump shows it, changes before it has completed."""
    repeated = re.search(r"\brep.*%[de]s:", instruction)
    return ["rax", "rcx", "rsi", "rdi", "eflags"] if repeated else []


def is_emulated(instruction):
    """Whether the kernel carries out an instruction, as objdump shows it. It counts nothing."""
    return instruction.startswith(("sgdt", "sidt", "smsw"))


def code_bytes(column):
    """objdump's column of code as hex bytes in the order of memory."""
    return column.replace(" ", "")


def uneven_skid(least, spread):
    """The knobs for a skid that varies."""
    return {"skid": least, "jitter": spread}


def run_oracle(argv, limit):
    """Text in the format of stepper.c, from one run on the host with randomised addresses."""
    return subprocess.run([program("stepper"), "-n", str(limit), *argv], env={}, check=True,
                          text=True, stdout=subprocess.PIPE, timeout=120).stdout
