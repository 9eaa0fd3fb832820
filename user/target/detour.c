// SPDX-License-Identifier: GPL-2.0
#include <elf.h>
#include <errno.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/wait.h>

#include "arch/detour.h"
#include "base/monotonic.h"
#include "target/detour.h"

#define AT_A_CALL (SIGTRAP | 0x80)
#define PATIENCE (2 * NS_PER_SECOND)
#define PAUSE_US 200

/* A signal, or that with an event or a call's mark above it. 0 if the thread has ended, or is slow. */
static int await_stop(pid_t tid)
{
	uint64_t start = monotonic_nanoseconds();
	siginfo_t info = { 0 };

	while (!waitid(P_PID, tid, &info, WEXITED | WSTOPPED | WNOHANG | __WALL) && !info.si_pid &&
	       monotonic_nanoseconds() - start < PATIENCE)
		g_usleep(PAUSE_US);
	return info.si_code == CLD_TRAPPED ? info.si_status : 0;
}

static bool interrupt(pid_t tid)
{
	int stop;

	if (ptrace(PTRACE_INTERRUPT, tid, 0, 0))
		return false;
	while ((stop = await_stop(tid)) && stop < NSIG)
		ptrace(PTRACE_CONT, tid, 0, stop);
	return stop;
}

static bool move_registers(enum __ptrace_request way, pid_t tid, struct user_regs_struct *regs)
{
	return !ptrace(way, tid, NT_PRSTATUS, &(struct iovec){ regs, sizeof(*regs) });
}

/* The stop makes some waits fail, such as epoll_wait(). */
bool detour_begin(struct detour *detour, const struct ibudget_event *block)
{
	struct user_regs_struct regs;
	pid_t tid = block->tid;

	*detour = (struct detour){ .tid = tid };
	if (ptrace(PTRACE_SEIZE, tid, 0, PTRACE_O_TRACESYSGOOD) || !interrupt(tid) ||
	    !move_registers(PTRACE_GETREGSET, tid, &regs))
		return false;
	arch_rewind_if_cut(&regs, block->args[0]);
	return move_registers(PTRACE_SETREGSET, tid, &regs);
}

/* To the way into a call, or out of it. Signals are passed on. */
static bool go_on(pid_t tid)
{
	int stop = 0;

	do {
		if (ptrace(PTRACE_SYSCALL, tid, 0, stop < NSIG ? stop : 0))
			return false;
		stop = await_stop(tid);
	} while (stop && stop != AT_A_CALL);
	return stop;
}

/* A handler that ran in front of the thread's own call would leave that to wait for another signal. */
bool detour_enter(struct detour *detour)
{
	struct __ptrace_syscall_info info;
	uint64_t all = UINT64_MAX;
	pid_t tid = detour->tid;

	if (!go_on(tid) || ptrace(PTRACE_GET_SYSCALL_INFO, tid, sizeof(info), &info) < 0)
		return false;
	detour->sp = info.stack_pointer;
	detour->has_entered = !ptrace(PTRACE_GETSIGMASK, tid, sizeof(all), &detour->blocked) &&
			      !ptrace(PTRACE_SETSIGMASK, tid, sizeof(all), &all);
	return detour->has_entered;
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
bool detour_call(struct detour *detour, struct ibudget_substitute call, unsigned int data_arg,
		 const long data[DETOUR_WORDS])
{
	struct user_regs_struct own, regs;
	long words[DETOUR_WORDS];
	pid_t tid = detour->tid;
	size_t swapped;
	bool has_run;

	if (!move_registers(PTRACE_GETREGSET, tid, &own))
		return false;
	regs = own;
	call.args[data_arg] = detour->sp;
	memcpy(words, data, sizeof(words));
	swapped = swap_words(tid, detour->sp, words, DETOUR_WORDS);
	has_run = swapped == DETOUR_WORDS && arch_redirect_call(tid, &regs, &call) &&
		  move_registers(PTRACE_SETREGSET, tid, &regs) && go_on(tid);
	swap_words(tid, detour->sp, words, swapped);
	arch_rewind_call(&own);
	return has_run && move_registers(PTRACE_SETREGSET, tid, &own) && go_on(tid);
}

void detour_end(const struct detour *detour)
{
	if (detour->has_entered)
		ptrace(PTRACE_SETSIGMASK, detour->tid, sizeof(detour->blocked), &detour->blocked);
	/* One that has not come to a call is still running. */
	if (ptrace(PTRACE_DETACH, detour->tid, 0, 0) && interrupt(detour->tid))
		ptrace(PTRACE_DETACH, detour->tid, 0, 0);
}
