// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>

#include "base/error.h"
#include "base/monotonic.h"
#include "sched/vigil.h"

/* What T1's process leaves behind may neither exit nor block. */
#define LONGEST_AFTERLIFE (5 * NS_PER_SECOND)
/* A disk can keep a thread from its turn for long, and no fault of the program's. */
#define LONGEST_STALL (60 * NS_PER_SECOND)
#define LOOK_INTERVAL (200 * NS_PER_MS)

/* 0 if there is none. */
static unsigned int find_stopped(const struct tree *tree)
{
	tree_for_each(thread, tree) {
		if (thread->state != THREAD_EXITED &&
		    tolower(process_state(thread->event.tid)) == 't')
			return thread->event.thread;
	}
	return 0;
}

static bool judge_stall(const struct vigil *vigil, const struct target *target,
			const struct model *model, uint64_t length)
{
	unsigned int stopped = find_stopped(model->tree);

	if (stopped && target->signals->interruption)
		diverge(target->error,
			"interrupted while T%u is stopped; the program has been killed", stopped);
	else if (vigil->patience && length >= MAX(vigil->patience, LONGEST_STALL))
		diverge(target->error,
			"T%u is stuck in the kernel, and no other thread gets a turn until it goes on; check for a slow disk, or for a debugger that has stopped it",
			model->current);
	return *target->error;
}

static bool watch_silence(struct vigil *vigil, const struct target *target,
			  const struct model *model, uint64_t silence)
{
	const struct thread *current = tree_thread(model->tree, model->current);
	uint64_t before = vigil->count;
	struct ibudget_event status;

	if (!silence)
		vigil->looked_at = vigil->moved_at = 0;
	if ((!vigil->patience && !target->signals->interruption) || !current ||
	    silence < vigil->looked_at + LOOK_INTERVAL)
		return false;
	vigil->looked_at = silence;
	status = target_status(target, current);
	vigil->count =
		model->tree->count + measure_between(model->tree->rule, &current->event, &status);
	if (vigil->count == before && process_state(current->event.tid) != 'R')
		return judge_stall(vigil, target, model, silence - vigil->moved_at);
	vigil->moved_at = silence;
	return false;
}

bool vigil_look(struct vigil *vigil, const struct target *target, const struct model *model,
		uint64_t silence)
{
	bool is_interrupted = target->signals->interruption;
	uint64_t now;

	if (vigil->most_idle && model->idle > vigil->most_idle) {
		diverge(target->error, "what the outside world once brought does not come again");
		return true;
	}
	/* A stopped process takes no signal, and it is not about to be continued. */
	if (is_interrupted && model->silence && thread_is_halted(tree_thread(model->tree, 1)) &&
	    judge_stall(vigil, target, model, 0))
		return true;
	if (!vigil->bounds_afterlife || !tree_first_has_ended(model->tree))
		return watch_silence(vigil, target, model, silence);
	now = monotonic_nanoseconds();
	vigil->first_ended_at = vigil->first_ended_at ?: now;
	if (now - vigil->first_ended_at >= (is_interrupted ? 3 * LOOK_INTERVAL : LONGEST_AFTERLIFE))
		return true;
	return is_interrupted ? watch_silence(vigil, target, model, silence) : false;
}
