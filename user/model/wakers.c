// SPDX-License-Identifier: GPL-2.0
#include <linux/futex.h>
#include <sys/stat.h>

#include "model/holders.h"
#include "model/wait_args.h"
#include "model/wakers.h"
#include "os/procfs.h"

/*
 * What one process sends another to tell it something. Those of the keyboard are left out: every
 * Python program catches one, and it comes from a user who gives up. The C library keeps 32 and 33.
 */
#define MESSAGE_SIGNALS                                                                            \
	(SIGNAL_BIT(SIGHUP) | SIGNAL_BIT(SIGTERM) | SIGNAL_BIT(SIGUSR1) | SIGNAL_BIT(SIGUSR2) |    \
	 SIGNAL_BIT(SIGIO) | SIGNAL_BIT(SIGPWR) | -SIGNAL_BIT(34))

static enum waker inside_if(bool is_known)
{
	return is_known ? WAKER_INSIDE : WAKER_OUTSIDE;
}

static enum waker waker_of_futex(struct border *border, const struct thread *thread)
{
	const struct ibudget_event *event = &thread->event;
	bool needs_holder = futex_inherits_priority(event) || border->has_ring;
	bool is_private = event->args[1] & FUTEX_PRIVATE_FLAG;
	struct holder holder;

	if (is_private && !needs_holder)
		return WAKER_INSIDE;
	holder = holder_of(border->tree, thread);
	if (needs_holder && !holder.thread)
		return WAKER_OUTSIDE;
	return inside_if(is_private || holder.is_joined ||
			 reach_of_memory(border, thread, event->args[0]) == REACH_INSIDE);
}

/* A child that has ended is its parent's to collect only once a debugger has seen it. */
static enum waker waker_of_parent(const struct border *border, const struct thread *parent)
{
	if (border->is_attached || border->traces)
		return WAKER_OUTSIDE;
	for (unsigned int number = border->tree->nr_threads; number; number--) {
		const struct thread *thread = tree_thread(border->tree, number);

		if (thread->state != THREAD_EXITED && thread->event.pid != parent->event.pid)
			return WAKER_INSIDE;
	}
	return WAKER_OUTSIDE;
}

static enum waker waker_of_descriptor(const struct border *border, const struct thread *thread)
{
	enum reach reach = reach_of_descriptor(border, thread, (int)thread->event.args[0]);

	if (reach == REACH_FILE ||
	    (reach == REACH_OUTSIDE && thread_syscall(thread)->wait == WAIT_OUTPUT))
		return WAKER_READER;
	return inside_if(reach == REACH_INSIDE);
}

/* The widest of a poll's. A file that is not ready is one of /proc or /sys, which tells of news. */
static enum reach reach_of_all(const struct border *border, const struct thread *thread)
{
	bool is_partial;
	g_autoptr(GArray) fds = wait_descriptors(thread, &is_partial);

	array_for_each(const int, fd, fds) {
		enum reach reach = reach_of_descriptor(border, thread, *fd);

		if (reach == REACH_FILE || reach == REACH_OUTSIDE)
			return REACH_OUTSIDE;
		is_partial |= reach == REACH_UNKNOWN;
	}
	return is_partial ? REACH_UNKNOWN : REACH_INSIDE;
}

/* A name of no known type is one that its file system is being asked for. */
static bool opens_a_file(const struct thread *thread)
{
	char path[PATH_MAX];
	mode_t type = wait_opened_file(thread, path);

	return !S_ISFIFO(type) && !S_ISCHR(type);
}

static enum waker waker_of(struct border *border, const struct thread *thread)
{
	switch (thread_syscall(thread)->wait) {
	case WAIT_FUTEX:
		return waker_of_futex(border, thread);
	case WAIT_SLEEP:
	case WAIT_VFORK:
		return WAKER_INSIDE;
	case WAIT_CHILD:
		return waker_of_parent(border, thread);
	case WAIT_INPUT:
	case WAIT_OUTPUT:
		return waker_of_descriptor(border, thread);
	case WAIT_POLL:
		/* With no descriptor it waits for a signal. */
		return inside_if((unsigned int)thread->event.args[1] &&
				 reach_of_all(border, thread) == REACH_INSIDE);
	case WAIT_OPEN:
		return opens_a_file(thread) ? WAKER_READER : WAKER_OUTSIDE;
	case WAIT_FILE:
	case WAIT_FILE_SYSTEM:
		return WAKER_READER;
	default:
		/* A wait that may be endless is still better than a deadlock that is none. */
		return WAKER_OUTSIDE;
	}
}

void wakers_judge(struct wakers *wakers, const struct thread *thread)
{
	struct wait *wait = wait_of(wakers->waits, thread);

	wait->waker = wait->real_timeout.length ? WAKER_OUTSIDE : waker_of(wakers->border, thread);
}

static bool signal_is_coming(const struct wakers *wakers)
{
	return wakers->realtime->nr_timer_signals || wakers->border->ordered_signals;
}

bool wait_may_end(const struct wakers *wakers, const struct thread *thread)
{
	return wait_of(wakers->waits, thread)->waker != WAKER_INSIDE || signal_is_coming(wakers);
}

bool wait_needs_a_signal(const struct wakers *wakers, const struct thread *thread)
{
	const struct wait *wait = wait_of(wakers->waits, thread);
	enum wait_kind kind = thread_syscall(thread)->wait;

	if (signal_is_coming(wakers) || wait->real_timeout.length)
		return false;
	if (kind >= WAIT_POLL)
		return reach_of_all(wakers->border, thread) == REACH_INSIDE;
	return kind == WAIT_SIGNAL || wait->waker == WAKER_HANDLER;
}

bool wait_has_a_known_waker(const struct wakers *wakers, const struct thread *thread)
{
	const struct wait *wait = wait_of(wakers->waits, thread);
	enum wait_kind kind = thread_syscall(thread)->wait;

	if (wakers->realtime->nr_timer_signals || wait->real_timeout.length ||
	    wait->waker == WAKER_READER)
		return true;
	if (kind == WAIT_INPUT)
		return reach_of_descriptor(wakers->border, thread, (int)thread->event.args[0]) ==
		       REACH_OUTSIDE;
	if (kind >= WAIT_POLL)
		return reach_of_all(wakers->border, thread) == REACH_OUTSIDE;
	return kind == WAIT_OPEN || kind == WAIT_OTHER;
}

void wakers_judge_again(struct wakers *wakers)
{
	const struct tree *tree = wakers->waits->tree;

	tree_for_each_in(thread, tree, &tree->blocked) {
		enum waker waker = wait_of(wakers->waits, thread)->waker;

		if (waker == WAKER_INSIDE || waker == WAKER_HANDLER)
			wakers_judge(wakers, thread);
	}
}

static bool polls_a_shared_pipe(const struct thread *thread)
{
	bool is_partial;
	g_autoptr(GArray) fds = wait_descriptors(thread, &is_partial);

	array_for_each(const int, fd, fds) {
		if (memory_is_shared(&thread->memory, *fd, 0))
			return true;
	}
	return false;
}

static bool waits_on_what_is_shared(const struct border *border, const struct thread *thread)
{
	const __u64 *args = thread->event.args;

	switch (thread_syscall(thread)->wait) {
	case WAIT_FUTEX:
		return border->has_waited_in_file && !(args[1] & FUTEX_PRIVATE_FLAG) &&
		       memory_is_shared(&thread->memory, -1, args[0]);
	case WAIT_INPUT:
	case WAIT_OUTPUT:
		return memory_is_shared(&thread->memory, (int)args[0], 0);
	case WAIT_POLL:
		return polls_a_shared_pipe(thread);
	default:
		return false;
	}
}

bool wakers_find_newcomer(struct wakers *wakers)
{
	const struct tree *tree = wakers->waits->tree;
	bool is_found = false;

	tree_for_each_in(thread, tree, &tree->blocked) {
		const struct wait *wait = wait_of(wakers->waits, thread);

		if (wait->waker != WAKER_INSIDE || !waits_on_what_is_shared(wakers->border, thread))
			continue;
		wakers_judge(wakers, thread);
		is_found |= wait->waker != WAKER_INSIDE;
	}
	return is_found;
}

/* Could another process have taken a copy of what it waits on? */
static bool waits_on_a_file(const struct border *border, const struct thread *thread)
{
	enum wait_kind kind = thread_syscall(thread)->wait;

	return kind == WAIT_FUTEX ? border->has_waited_in_file :
				    kind == WAIT_INPUT || kind == WAIT_OUTPUT || kind >= WAIT_POLL;
}

static bool catches_messages(const struct thread *thread)
{
	return procfs_signals(thread->event.tid, "SigCgt:") & MESSAGE_SIGNALS;
}

bool wait_is_ready_for_a_signal(const struct wakers *wakers, const struct thread *thread)
{
	return wait_of(wakers->waits, thread)->waker != WAKER_INSIDE &&
	       ((thread_syscall(thread)->flags & SYSCALL_TAKES_SIGNAL) || catches_messages(thread));
}

/* A handler may post a semaphore or write to a pipe, but it frees no mutex and ends no child. */
static bool handler_may_end(const struct tree *tree, const struct thread *thread)
{
	enum wait_kind kind = thread_syscall(thread)->wait;

	return kind != WAIT_CHILD && kind != WAIT_VFORK && !holder_of(tree, thread).thread &&
	       catches_messages(thread);
}

bool wakers_look_again(struct wakers *wakers)
{
	const struct tree *tree = wakers->waits->tree;
	bool needs_strangers = false;

	if (wakers->looked_at == tree->wake_ups)
		return false;
	wakers->looked_at = tree->wake_ups;
	tree_for_each_in(thread, tree, &tree->blocked)
		needs_strangers |= waits_on_a_file(wakers->border, thread);
	if (needs_strangers)
		border_look_at_strangers(wakers->border);
	wakers_judge_again(wakers);
	tree_for_each_in(thread, tree, &tree->blocked) {
		struct wait *wait = wait_of(wakers->waits, thread);

		if (wait->waker == WAKER_INSIDE && handler_may_end(tree, thread))
			wait->waker = WAKER_HANDLER;
	}
	return true;
}
