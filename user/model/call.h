/* SPDX-License-Identifier: GPL-2.0 */
/* A system call that a thread is held in front of, and the scheduler's decision on it. */
#ifndef IBUDGET_MODEL_CALL_H
#define IBUDGET_MODEL_CALL_H

#include <unistd.h>

#include "os/syscalls.h"
#include "proc/tree.h"

struct call {
	const struct thread *thread;
	const struct syscall *syscall;
	const __u64 *args;
	struct ibudget_request *request; /* gets the decision; NULL for a call that has blocked */
};

/* The call that the thread is held in front of, or blocked in. */
static inline const struct syscall *thread_syscall(const struct thread *thread)
{
	return syscall_of(thread->event.detail);
}

static inline struct call call_of(const struct thread *thread, struct ibudget_request *request)
{
	return (struct call){ thread, thread_syscall(thread), thread->event.args, request };
}

/* Is it held in front of a call with that effect? */
static inline bool thread_is_offered(const struct thread *thread, enum effect effect)
{
	return thread->event.type == IBUDGET_EVENT_SYSCALL &&
	       thread_syscall(thread)->effect == effect;
}

/*
 * Has the call store @size bytes at @address and return @result, or fail as the kernel would.
 * Returns how many were stored, or -1 if the call is to be offered again instead, and must then have
 * changed nothing.
 */
ssize_t call_give(const struct call *call, uint64_t address, const void *data, size_t size,
		  long result);
/* Reads an argument. If that fails, the kernel will refuse the call, or it is offered again. */
bool call_take(const struct call *call, uint64_t address, void *data, size_t size);

#endif
