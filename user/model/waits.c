// SPDX-License-Identifier: GPL-2.0
#include "model/waits.h"

void waits_close(struct waits *waits)
{
	array_for_each(struct wait, wait, waits->of)
		g_clear_pointer(&wait->selected, g_array_unref);
	g_array_unref(waits->of);
	bitset_free(&waits->polled);
	bitset_free(&waits->timed);
	bitset_free(&waits->late);
	bitset_free(&waits->stopped);
}

const struct thread *waits_earliest(const struct waits *waits)
{
	const struct thread *earliest = NULL;

	tree_for_each_in(thread, waits->tree, &waits->timed) {
		const struct timed_wait *timed = &wait_of(waits, thread)->timed;

		if (timed->clock.kind == VCLOCK_WALL &&
		    (!earliest || timed->deadline.at < wait_of(waits, earliest)->timed.deadline.at))
			earliest = thread;
	}
	return earliest;
}

const struct thread *waits_vforker(const struct waits *waits)
{
	const struct thread *last = tree_thread(waits->tree, waits->last_vforker);

	return last && last->state == THREAD_BLOCKED && thread_syscall(last)->wait == WAIT_VFORK ?
		       last :
		       NULL;
}

const struct thread *waits_next_in_line(const struct waits *waits, uint64_t ticket)
{
	const struct thread *next = NULL;

	tree_for_each_in(thread, waits->tree, &waits->tree->blocked) {
		uint64_t own = wait_of(waits, thread)->ticket;

		if (own > ticket && (!next || own < wait_of(waits, next)->ticket) &&
		    thread_syscall(thread)->wait == WAIT_FUTEX)
			next = thread;
	}
	return next;
}
