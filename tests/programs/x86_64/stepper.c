// SPDX-License-Identifier: GPL-2.0
/*
 * The oracle: steps a program with ptrace and prints its registers in front of every instruction,
 * a line each, then "end STATUS". It uses nothing of the product.
 *
 * Usage: stepper [-p] [-n LIMIT] PROGRAM [ARG...]
 *   -p  turn address randomisation off and hide the vDSO
 *
 * It cannot judge `mov ss`, instructions that the kernel emulates, or a program that uses SIGTRAP.
 *
 * BUILD: -static
 */
#include <signal.h>
#include <stddef.h>
#include <sys/user.h>

#include "stepper.h"

#define TRAP_FLAG_BIT 8
#define SYSCALL_STOP (SIGTRAP | 0x80)
#define FIRST_RESTART_CODE 512
#define LAST_RESTART_CODE 516

enum kind {
	PLAIN,
	SYSTEM_CALL,
	REPEATED,
	PUSH_FLAGS
};

static struct user_regs_struct regs;

static unsigned char byte_at(unsigned long address)
{
	return peek(address & ~7UL) >> (address & 7) * 8;
}

static enum kind kind_at(unsigned long pc)
{
	static const char prefixes[] = "\x26\x2e\x36\x3e\x64\x65\x66\x67\xf0\xf2\xf3";
	static const char strings[] = "\xa4\xa5\xa6\xa7\xaa\xab\xac\xad\xae\xaf";
	unsigned char opcode = byte_at(pc);
	bool repeated = false;

	while (opcode >> 4 == 4 || (opcode && strchr(prefixes, opcode))) {
		repeated |= opcode == 0xf2 || opcode == 0xf3;
		opcode = byte_at(++pc);
	}
	if (opcode == 0x0f && byte_at(pc + 1) == 0x05)
		return SYSTEM_CALL;
	if (opcode == 0xcd && byte_at(pc + 1) == 0x80)
		return SYSTEM_CALL;
	if (repeated && opcode && strchr(strings, opcode))
		return REPEATED;
	return opcode == 0x9c ? PUSH_FLAGS : PLAIN;
}

static void print(const struct user_regs_struct *state)
{
	print_words((const void *)state, sizeof(*state) / sizeof(long));
}

/* Returns the signal of the next stop. */
static int resume(enum __ptrace_request how, long signal)
{
	int status;

	SYS(ptrace(how, child, NULL, signal));
	SYS(waitpid(child, &status, 0));
	if (!WIFSTOPPED(status)) {
		printf("end %x\n", status);
		exit(0);
	}
	if (status >> 16 == PTRACE_EVENT_EXEC)
		return resume(how, 0);
	SYS(ptrace(PTRACE_GETREGS, child, NULL, &regs));
	/* After popf or iret, the kernel mistakes its own trap flag for the program's. */
	regs.eflags &= ~(1UL << TRAP_FLAG_BIT);
	SYS(ptrace(PTRACE_POKEUSER, child, offsetof(struct user, regs.eflags), regs.eflags));
	return WSTOPSIG(status);
}

static bool has_handler(int signal)
{
	unsigned long caught = 0;
	char text[256];
	FILE *status;

	snprintf(text, sizeof(text), "/proc/%d/status", child);
	status = fopen(text, "r");
	CHECK(status);
	while (fgets(text, sizeof(text), status)) {
		if (!strncmp(text, "SigCgt:", strlen("SigCgt:")))
			caught = strtoul(text + strlen("SigCgt:"), NULL, 16);
	}
	fclose(status);
	return caught >> (signal - 1) & 1;
}

static bool may_restart(void)
{
	return (long)regs.orig_rax >= 0 && -regs.rax >= FIRST_RESTART_CODE &&
	       -regs.rax <= LAST_RESTART_CODE;
}

/* A system call runs without the trap flag, which would otherwise show in r11. */
static int run_system_call(int signal)
{
	int stop = resume(PTRACE_SYSCALL, signal);

	return stop == SYSCALL_STOP ? resume(PTRACE_SYSCALL, 0) : stop;
}

static void clear_pushed_trap_flag(void)
{
	unsigned long word = regs.rsp & ~7UL;
	unsigned long flag = 1UL << ((regs.rsp - word) * 8 + TRAP_FLAG_BIT);

	SYS(ptrace(PTRACE_POKEDATA, child, word, peek(word) & ~flag));
}

static void step_to_the_end(void)
{
	bool interrupted = false;
	int signal = 0;

	for (;;) {
		enum kind kind = interrupted ? SYSTEM_CALL : kind_at(regs.rip);
		unsigned long pc = regs.rip;
		int stop;

		if (signal && has_handler(signal)) {
			/* An interrupted call counts only if a handler follows it. */
			if (interrupted)
				print(&regs);
			CHECK_EQ(resume(PTRACE_SINGLESTEP, signal), SIGTRAP);
			interrupted = false;
			signal = 0;
			continue;
		}
		stop = kind == SYSTEM_CALL ? run_system_call(signal) :
					     resume(PTRACE_SINGLESTEP, signal);
		signal = stop == SIGTRAP || stop == SYSCALL_STOP ? 0 : stop;
		interrupted = kind == SYSTEM_CALL && may_restart();
		if (interrupted || (regs.rip == pc && (signal || kind == REPEATED)))
			continue;
		if (kind == PUSH_FLAGS)
			clear_pushed_trap_flag();
		print(&regs);
	}
}

int main(int argc, char **argv)
{
	launch(argc, argv);
	SYS(ptrace(PTRACE_GETREGS, child, NULL, &regs));
	if (pin)
		hide_vdso(regs.rsp);
	print(&regs);
	step_to_the_end();
}
