// SPDX-License-Identifier: GPL-2.0
#include <errno.h>

#include "proc/refusal.h"
#include "target/attach_all.h"

/* One that has just been born has had no event yet. The module knows threads by id only here. */
static bool is_followed(const struct target *target, pid_t tid)
{
	struct ibudget_object nothing = { .size = sizeof(nothing), .tid = tid, .fd = -1 };

	return ibudget_is_shared(target->device, &nothing) != -ESRCH;
}

/* Returns false if it has ended, was there already, or cannot be attached to. */
static bool attach_one(struct target *target, pid_t tid)
{
	struct ibudget_request request = target_follow_request();
	int thread;

	if (is_followed(target, tid))
		return false;
	request.tid = tid;
	request.flags |= IBUDGET_F_FOLLOW | IBUDGET_F_MEMORY;
	/* With a count of 0, this would take it out of its system call. */
	thread = ibudget_attach(target->device, &request);
	if (thread > 0) {
		tree_grow(&target->tree, thread);
		target_hold(target, thread);
	} else if (thread != -ESRCH && !is_followed(target, tid) &&
		   !strchr("XZ", process_state(tid))) {
		fail_to_attach(target->error, thread, tid);
	}
	return thread > 0;
}

bool target_attach_all(struct target *target, pid_t tid)
{
	/* Until it was followed, each of them may have created more. */
	for (bool has_new = true; has_new;) {
		g_autoptr(GArray) tids = process_list(PROC_PATH(tid, "task"));

		has_new = false;
		for (size_t i = 0; tids && i < tids->len && !*target->error; i++)
			has_new |= attach_one(target, g_array_index(tids, int, i));
	}
	return !*target->error;
}
