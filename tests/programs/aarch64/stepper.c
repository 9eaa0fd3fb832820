// SPDX-License-Identifier: GPL-2.0
/*
 * The oracle for programs whose code depends on the guest: steps one with ptrace and prints its
 * registers in front of every instruction, a line each, then "end STATUS". It uses nothing of the
 * product.
 *
 * Usage: stepper [-p] [-n LIMIT] PROGRAM [ARG...]
 *   -p  turn address randomisation off and hide the vDSO
 *
 * A line that starts with "emulated" is the state behind an instruction that the kernel has carried
 * out, which counts nothing. The program must have one thread, and get no signal.
 *
 * BUILD: -static
 */
#include <signal.h>
#include <stdint.h>
#include <sys/uio.h>

#include "stepper.h"

/* Indexes in struct user_regs_struct. */
enum {
	SP = 31,
	PC,
	PSTATE,
	NR_WORDS
};

static unsigned long long regs[NR_WORDS];

static void copy_registers(enum __ptrace_request direction)
{
	SYS(ptrace(direction, child, NT_PRSTATUS, &(struct iovec){ regs, sizeof(regs) }));
}

static bool reads_id_register(uint32_t instruction)
{
	return (instruction & 0xfffff000) == 0xd5380000;
}

static bool is_single_store_exclusive(uint32_t instruction)
{
	return (instruction & 0x3fe00000) == 0x08000000;
}

/* Each step clears the exclusive monitor, so the store would fail for ever. */
static void store_exclusive(uint32_t instruction)
{
	unsigned int data = instruction & 31, status = instruction >> 16 & 31;
	unsigned long address = regs[instruction >> 5 & 31], value = data == 31 ? 0 : regs[data];
	long word = peek(address & ~7UL);

	memcpy((char *)&word + (address & 7), &value, 1UL << (instruction >> 30));
	SYS(ptrace(PTRACE_POKEDATA, child, address & ~7UL, word));
	regs[status] = 0;
	regs[PC] += sizeof(instruction);
}

static void step(void)
{
	int status;

	/* Behind a stepped call the trap is still due, until a write of the registers re-arms it. */
	copy_registers(PTRACE_SETREGSET);
	SYS(ptrace(PTRACE_SINGLESTEP, child, NULL, NULL));
	SYS(waitpid(child, &status, 0));
	if (!WIFSTOPPED(status)) {
		printf("end %x\n", status);
		exit(0);
	}
	CHECK_EQ(status, W_STOPCODE(SIGTRAP));
	copy_registers(PTRACE_GETREGSET);
}

int main(int argc, char **argv)
{
	launch(argc, argv);
	copy_registers(PTRACE_GETREGSET);
	if (pin)
		hide_vdso(regs[SP]);
	for (;;) {
		uint32_t instruction = peek(regs[PC] & ~7UL) >> (regs[PC] & 7) * 8;

		print_words(regs, NR_WORDS);
		if (is_single_store_exclusive(instruction))
			store_exclusive(instruction);
		else
			step();
		if (reads_id_register(instruction)) {
			printf("emulated ");
			lines_left++;
		}
	}
}
