// SPDX-License-Identifier: GPL-2.0
#include <elf.h>
#include <errno.h>
#include <linux/futex.h>

#include "base/monotonic.h"
#include "model/sleeps.h"
#include "proc/process.h"

#define NEVER ((uint64_t)INT64_MAX)

bool timeout_is_deadline(const struct call *call, clockid_t *clock)
{
	int command = (int)call->args[1] & FUTEX_CMD_MASK;

	if (call->syscall->timeout.kind == TIMEOUT_CLOCK) {
		*clock = (clockid_t)call->args[0];
		return call->args[1] & TIMER_ABSTIME;
	}
	*clock = command == FUTEX_LOCK_PI || (call->args[1] & FUTEX_CLOCK_REALTIME) ?
			 CLOCK_REALTIME :
			 CLOCK_MONOTONIC;
	return call->syscall->timeout.kind == TIMEOUT_FUTEX && command != FUTEX_WAIT;
}

static bool is_virtual(const struct call *call, clockid_t clock)
{
	int command = (int)call->args[1] & FUTEX_CMD_MASK;

	if (call->syscall->wait == WAIT_SLEEP)
		return clock == CLOCK_REALTIME || clock == CLOCK_MONOTONIC ||
		       clock == CLOCK_BOOTTIME || clock == CLOCK_TAI;
	return command == FUTEX_WAIT || command == FUTEX_WAIT_BITSET ||
	       command == FUTEX_WAIT_REQUEUE_PI || command == FUTEX_LOCK_PI ||
	       command == FUTEX_LOCK_PI2;
}

/* As a struct timespec, the start of any ELF file is nine million years. */
static bool is_endless(const struct memory *memory, uint64_t address)
{
	struct timespec time;

	return address && memory_read(memory, address, &time, sizeof(time)) &&
	       !memcmp(&time, ELFMAG, SELFMAG) && time.tv_sec > UINT32_MAX && !time.tv_nsec;
}

/*
 * The substitute is the same call wherever it can be, since a seccomp filter sees it. A sleep needs
 * a length that is in the thread's memory already, and its vDSO has one.
 */
static void substitute(const struct call *call, uint64_t *endless)
{
	struct ibudget_substitute *substitute = &call->request->substitute;
	const struct memory *memory = &call->thread->memory;
	unsigned int arg = call->syscall->timeout.arg;

	call->request->call = IBUDGET_CALL_SUBSTITUTE;
	call->request->result = call->syscall->wait == WAIT_SLEEP ? 0 : -ETIMEDOUT;
	substitute->nr = call->thread->event.detail;
	memcpy(substitute->args, call->args, sizeof(substitute->args));
	substitute->args[arg] = 0;
	if (call->syscall->wait != WAIT_SLEEP)
		return;
	if (!is_endless(memory, *endless)) {
		*endless = process_auxv(memory->tid, AT_SYSINFO_EHDR);
		*endless = is_endless(memory, *endless) ? *endless : 0;
	}
	substitute->args[arg] = *endless;
	substitute->args[arg + 1] = 0;
	if (!*endless)
		*substitute = (struct ibudget_substitute){ .nr = syscall_endless_wait };
}

struct timed_wait timed_wait_begin(const struct vtime *vtime, const struct call *call,
				   uint64_t *endless)
{
	const __u64 *arg = &call->args[call->syscall->timeout.arg];
	clockid_t clock;
	bool is_deadline = timeout_is_deadline(call, &clock);
	struct timespec timeout;
	uint64_t time;

	if (!is_virtual(call, clock) || !call_take(call, arg[0], &timeout, sizeof(timeout)) ||
	    timeout.tv_sec < 0 || (uint64_t)timeout.tv_nsec >= NS_PER_SECOND)
		return (struct timed_wait){ 0 };
	time = MIN((uint64_t)timeout.tv_sec, NEVER / NS_PER_SECOND) * NS_PER_SECOND +
	       timeout.tv_nsec;
	substitute(call, endless);
	return (struct timed_wait){
		.call = call->thread->event.instructions + 1,
		.deadline =
			MIN(is_deadline ? less(time, vtime_origin(clock)) : vtime_now(vtime) + time,
			    NEVER),
		.remainder = call->syscall->wait == WAIT_SLEEP && !is_deadline ? arg[1] : 0,
	};
}
