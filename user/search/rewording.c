// SPDX-License-Identifier: GPL-2.0
#include "sched/chronicle.h"
#include "search/rewording.h"
#include "symbols/names.h"

/* A hit number is counted by the tool, at the cost of a turn for each. Beyond this, a count. */
#define MAX_HITS 500

static bool is_counting(const struct rewording *rewording)
{
	return rewording->goal.pc && rewording->hits <= MAX_HITS;
}

static void watch_goal(void *context, const struct thread *thread __always_unused,
		       struct ibudget_request *request)
{
	struct rewording *rewording = context;

	request->nr_points = is_counting(rewording);
	request->points = (uintptr_t)&rewording->goal;
}

/* The end of a system call that wakes a thread is reported in place of an arrival behind it. */
static void count_hit(void *context, const struct thread *thread)
{
	struct rewording *rewording = context;

	if (thread->event.pc == rewording->goal.pc && thread->moves != rewording->moves)
		rewording->hits++;
	rewording->moves = thread->moves;
}

/* A line that has a stop point of its own leaves no room for another. */
static void run_and_count(struct rewording *rewording, struct runner *runner,
			  const struct turn *turn)
{
	struct observer observer = { watch_goal, count_hit, rewording };

	if (turn->location && (turn->state || turn->pc != rewording->goal.pc))
		rewording->goal.pc = 0;
	if (turn->location)
		rewording->hits = plus(rewording->hits, turn->count);
	runner->observer = !turn->location && rewording->goal.pc ? &observer : NULL;
	runner_run(runner, turn);
	runner->observer = NULL;
}

void rewording_run(struct rewording *rewording, struct runner *runner, const struct script *script)
{
	struct target *target = runner->scheduler->target;
	struct chronicle chronicle = { rewording->schedule, &runner->scheduler->model,
				       &target->symbols };
	const struct thread *thread = tree_thread(&target->tree, script->turn.thread);
	struct turn turn = script->turn;

	if (!rewording->has_begun)
		*rewording = (struct rewording){ rewording->schedule,
						 .first_line = rewording->schedule->turns->len,
						 .goal = { script->goal, 1 } };
	rewording->has_begun = !script->ends_stretch;
	rewording->moves = thread ? thread->moves : 0;
	run_and_count(rewording, runner, &turn);
	if (script->ends_stretch && is_counting(rewording) && rewording->hits && thread &&
	    thread->event.pc == script->goal && thread->state == THREAD_RUNNABLE) {
		g_array_set_size(rewording->schedule->turns, rewording->first_line);
		turn = (struct turn){ TURN_UNTIL_LOCATION, turn.thread, .count = rewording->hits };
	}
	if (thread && turn.kind != TURN_COUNT && turn_runs(&turn))
		chronicle_add_line(&chronicle, thread, &turn);
	else
		schedule_add_turn(rewording->schedule, &turn);
}
