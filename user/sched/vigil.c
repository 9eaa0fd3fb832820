// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>

#include "base/error.h"
#include "sched/policy.h"
#include "sched/vigil.h"

/* What T1's process leaves behind may neither exit nor block. */
#define LONGEST_AFTERLIFE (5 * NS_PER_SECOND)
/* A disk can keep a thread from its turn for long, and no fault of the program's. */
#define LONGEST_STALL (60 * NS_PER_SECOND)
#define LOOK_INTERVAL (200 * NS_PER_MS)

/* Is there no thread that could still continue those that a signal has stopped? */
static bool are_all_stopped(const struct model *model)
{
	tree_for_each_in(thread, model->tree, &model->tree->runnable) {
		if (process_state(thread->event.tid) != 'T')
			return false;
	}
	return !model->waits.timed.count;
}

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

static enum vigil_finding judge_stall(const struct vigil *vigil, const struct target *target,
				      const struct model *model, uint64_t length)
{
	unsigned int stopped = find_stopped(model->tree);

	if (stopped && target->signals->interruption)
		diverge(target->error,
			"interrupted while T%u is stopped; the program has been killed", stopped);
	else if (!vigil->patience)
		return VIGIL_NOTHING;
	else if (stopped && are_all_stopped(model) && length >= vigil->patience)
		return VIGIL_HANG;
	else if (stopped && !are_all_stopped(model) && length >= HANG_IDLE)
		diverge(target->error,
			"T%u has been stopped by a signal or a tracer, and no other thread gets a turn until it goes on; for a sanitizer's leak check, add --env ASAN_OPTIONS=detect_leaks=0",
			stopped);
	else if (!stopped && length >= MAX(vigil->patience, LONGEST_STALL))
		diverge(target->error,
			"T%u is stuck in the kernel, and no other thread gets a turn until it goes on; check for a slow disk, or a page fault that the program must serve",
			model->current);
	return *target->error ? VIGIL_OVER : VIGIL_NOTHING;
}

static enum vigil_finding watch_silence(struct vigil *vigil, const struct target *target,
					const struct model *model, uint64_t silence)
{
	const struct thread *current = tree_thread(model->tree, model->current);
	uint64_t before = vigil->instructions;

	if (!silence)
		vigil->looked_at = vigil->moved_at = 0;
	if ((!vigil->patience && !target->signals->interruption) || !current ||
	    silence < vigil->looked_at + LOOK_INTERVAL)
		return VIGIL_NOTHING;
	vigil->looked_at = silence;
	vigil->instructions = model->tree->instructions + target_count(target, current) -
			      current->event.instructions;
	if (vigil->instructions == before && process_state(current->event.tid) != 'R')
		return judge_stall(vigil, target, model, silence - vigil->moved_at);
	vigil->moved_at = silence;
	return VIGIL_NOTHING;
}

enum vigil_finding vigil_look(struct vigil *vigil, const struct target *target,
			      const struct model *model, uint64_t silence)
{
	bool is_interrupted = target->signals->interruption;
	uint64_t now;

	if (vigil->most_idle && model->realtime.idle > vigil->most_idle) {
		diverge(target->error, "what the outside world once brought does not come again");
		return VIGIL_OVER;
	}
	if (!vigil->bounds_afterlife || !tree_first_has_ended(model->tree))
		return watch_silence(vigil, target, model, silence);
	now = monotonic_nanoseconds();
	vigil->first_ended_at = vigil->first_ended_at ?: now;
	if (now - vigil->first_ended_at >= (is_interrupted ? 3 * LOOK_INTERVAL : LONGEST_AFTERLIFE))
		return VIGIL_OVER;
	return is_interrupted ? watch_silence(vigil, target, model, silence) : VIGIL_NOTHING;
}
