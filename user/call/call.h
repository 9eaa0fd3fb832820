/* SPDX-License-Identifier: GPL-2.0 */
/* A system call of a scheduled thread, and the scheduler's decision on it. */
#ifndef IBUDGET_CALL_CALL_H
#define IBUDGET_CALL_CALL_H

#include <unistd.h>

#include "os/syscalls.h"
#include "proc/tree.h"

struct call {
	const struct thread *thread;
	const struct syscall *syscall;
	long nr;
	const __u64 *args;
	struct ibudget_request *request; /* gets the decision; NULL for a call that has begun */
};

/* The call that the thread is held in front of, or blocked in. */
static inline const struct syscall *thread_syscall(const struct thread *thread)
{
	return thread_is_halted(thread) ? &syscall_halt : syscall_of(thread->event.detail);
}

static inline struct call call_of(const struct thread *thread, struct ibudget_request *request)
{
	return (struct call){ thread, thread_syscall(thread), thread->event.detail,
			      thread->event.args, request };
}

/* Is it held in front of a call with that effect? */
static inline bool thread_is_offered(const struct thread *thread, enum effect effect)
{
	return thread->event.type == IBUDGET_EVENT_SYSCALL &&
	       thread_syscall(thread)->effect == effect;
}

static inline int call_fd(const struct call *call, unsigned int arg)
{
	return (int)call->args[arg];
}

/* Is the kernel still to carry it out, as it is or in another form? */
static inline bool call_will_run(const struct call *call)
{
	return call->request->call == IBUDGET_CALL_RUN ||
	       call->request->call == IBUDGET_CALL_SUBSTITUTE;
}

void call_answer(const struct call *call, long result);
/*
 * Has the call store @size bytes at @address and return @result, or fail as the kernel would.
 * Returns how many were stored, or -1 if the call is to be offered again instead, and must then have
 * changed nothing.
 */
ssize_t call_give(const struct call *call, uint64_t address, const void *data, size_t size,
		  long result);
/* Reads an argument. If that fails, the kernel will refuse the call, or it is offered again. */
bool call_take(const struct call *call, uint64_t address, void *data, size_t size);
/* For a thread that is held behind the call. Returns false if the call would have faulted there. */
bool call_store(const struct call *call, uint64_t address, const void *data, size_t size);
/* What runs in its place. At first that is the same call, which a mere stop then cannot fail. */
struct ibudget_substitute *call_substitute(const struct call *call);
/* Has it wait for a signal or a timeout and nothing else, and end at those as it would have. */
void call_park(const struct call *call);
/* Has the thread held right behind it, with no other instruction run. */
void call_hold_behind(const struct call *call);
/* Returns false if it cannot be read whole. */
bool call_read_string(const struct call *call, uint64_t address, char text[PATH_MAX]);
/* "read", or "system call 500". The caller frees it. */
char *call_name(long nr);

#endif
