// SPDX-License-Identifier: GPL-2.0
#include <elf.h>
#include <errno.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/wait.h>

#include "arch/detour.h"
#include "target/detour.h"

#define AT_A_CALL (SIGTRAP | 0x80)

/* A signal, or that with an event or a call's mark above it. 0 if the thread has ended. */
static int await_stop(pid_t tid)
{
	siginfo_t info = { 0 };

	if (TEMP_FAILURE_RETRY(waitid(P_PID, tid, &info, WEXITED | WSTOPPED | __WALL)))
		return 0;
	return info.si_code == CLD_TRAPPED ? info.si_status : 0;
}

bool detour_begin(pid_t tid)
{
	int stop;

	if (ptrace(PTRACE_SEIZE, tid, 0, PTRACE_O_TRACESYSGOOD) ||
	    ptrace(PTRACE_INTERRUPT, tid, 0, 0))
		return false;
	while ((stop = await_stop(tid)) && stop < NSIG)
		ptrace(PTRACE_CONT, tid, 0, stop);
	return stop;
}

/* To the way into a call, or out of it. Signals are passed on. */
static bool go_on(pid_t tid, struct __ptrace_syscall_info *info)
{
	int stop = 0;

	do {
		if (ptrace(PTRACE_SYSCALL, tid, 0, stop < NSIG ? stop : 0))
			return false;
		stop = await_stop(tid);
	} while (stop && stop != AT_A_CALL);
	return stop && ptrace(PTRACE_GET_SYSCALL_INFO, tid, sizeof(*info), info) > 0;
}

static bool move_registers(enum __ptrace_request way, pid_t tid, struct user_regs_struct *regs)
{
	return !ptrace(way, tid, NT_PRSTATUS, &(struct iovec){ regs, sizeof(*regs) });
}

/* Returns how many words it has swapped. */
static size_t swap_words(pid_t tid, uint64_t address, long *words, size_t count)
{
	for (size_t i = 0; i < count; i++, address += sizeof(long)) {
		long old;

		errno = 0;
		old = ptrace(PTRACE_PEEKDATA, tid, address, 0);
		if (errno || ptrace(PTRACE_POKEDATA, tid, address, words[i]))
			return i;
		words[i] = old;
	}
	return count;
}

/* The data goes over the top of the stack for a moment, since there may be nothing below that. */
bool detour_call(pid_t tid, struct ibudget_substitute call, unsigned int data_arg,
		 const long data[DETOUR_WORDS])
{
	struct user_regs_struct own, regs;
	struct __ptrace_syscall_info info;
	long words[DETOUR_WORDS];
	size_t swapped;
	bool has_run;

	if (!go_on(tid, &info) || !move_registers(PTRACE_GETREGSET, tid, &own))
		return false;
	regs = own;
	call.args[data_arg] = info.stack_pointer;
	memcpy(words, data, sizeof(words));
	swapped = swap_words(tid, info.stack_pointer, words, DETOUR_WORDS);
	has_run = swapped == DETOUR_WORDS && arch_redirect_call(tid, &regs, &call) &&
		  move_registers(PTRACE_SETREGSET, tid, &regs) && go_on(tid, &info);
	swap_words(tid, call.args[data_arg], words, swapped);
	arch_rewind_call(&own);
	return has_run && move_registers(PTRACE_SETREGSET, tid, &own);
}

void detour_end(pid_t tid)
{
	ptrace(PTRACE_DETACH, tid, 0, 0);
}
