// SPDX-License-Identifier: GPL-2.0
#include <linux/futex.h>
#include <pthread.h>

#include "arch/arch.h"
#include "call/call.h"
#include "model/holders.h"

/* The lock word of a glibc mutex that has waiters. */
#define CONTENDED 2
/* From glibc 2.43 on, pthread_join() waits while a word has this value, and not the id. */
#define JOINABLE 2

/* The bits of a glibc mutex's __kind. */
#define KIND_TYPE 0x3
#define KIND_ROBUST 0x10
#define KIND_SHARED 0x80
#define KIND_ELISION 0x300

static int command_of(const struct ibudget_event *event)
{
	return (int)event->args[1] & FUTEX_CMD_MASK;
}

bool futex_inherits_priority(const struct ibudget_event *event)
{
	return command_of(event) == FUTEX_LOCK_PI || command_of(event) == FUTEX_LOCK_PI2;
}

/* The kernel clears the word at the thread's exit, and wakes it as a futex that is not private. */
static const struct thread *joined_by(const struct tree *tree, const struct thread *waiter)
{
	const __u64 *args = waiter->event.args;
	pid_t value = (pid_t)args[2];

	if (args[1] & FUTEX_PRIVATE_FLAG)
		return NULL;
	for (unsigned int number = tree->nr_threads; number; number--) {
		const struct thread *thread = tree_thread(tree, number);

		if (thread != waiter && thread->state != THREAD_EXITED &&
		    thread->event.pid == waiter->event.pid && arch_is_in_pthread(thread, args[0]) &&
		    (value == JOINABLE || value == thread->event.own_tid))
			return thread;
	}
	return NULL;
}

/*
 * Other locks use the same values: musl's sets the top bit, and Rust's and Go's count to 2. So the
 * call must be the one that glibc makes, and every field must be as glibc leaves it.
 */
static pid_t glibc_owner(const struct thread *thread)
{
	const struct ibudget_event *event = &thread->event;
	bool is_private = event->args[1] & FUTEX_PRIVATE_FLAG;
	unsigned int value = event->args[2], kind;
	struct __pthread_mutex_s mutex;

	if (command_of(event) != (event->args[3] ? FUTEX_WAIT_BITSET : FUTEX_WAIT) ||
	    !memory_read(&thread->memory, event->args[0], &mutex, sizeof(mutex)) || !mutex.__nusers)
		return 0;
	kind = mutex.__kind & ~(KIND_TYPE | KIND_ELISION);
	if (kind == (KIND_ROBUST | KIND_SHARED))
		return (value & FUTEX_WAITERS) && (mutex.__lock & FUTEX_TID_MASK) == mutex.__owner ?
			       mutex.__owner :
			       0;
	if (kind != (is_private ? 0 : KIND_SHARED) || value != CONTENDED ||
	    !mutex.__count != ((mutex.__kind & KIND_TYPE) != PTHREAD_MUTEX_RECURSIVE) ||
	    mutex.__list.__prev || mutex.__list.__next)
		return 0;
	return mutex.__owner;
}

/* It is the kernel that says what such a word holds, so this goes for any C library. */
static pid_t priority_owner(const struct thread *thread)
{
	uint32_t word;

	if (!memory_read(&thread->memory, thread->event.args[0], &word, sizeof(word)))
		return 0;
	return (pid_t)(word & FUTEX_TID_MASK);
}

struct holder holder_of(const struct tree *tree, const struct thread *waiter)
{
	const struct thread *joined;
	pid_t owner;

	if (thread_syscall(waiter)->wait != WAIT_FUTEX)
		return (struct holder){ 0 };
	joined = joined_by(tree, waiter);
	if (joined)
		return (struct holder){ joined, true };
	owner = futex_inherits_priority(&waiter->event) ? priority_owner(waiter) :
							  glibc_owner(waiter);
	return (struct holder){ owner > 0 ? tree_find_as(tree, waiter, owner) : NULL, false };
}
