// SPDX-License-Identifier: GPL-2.0
#include "search/explain/pacer.h"

#define CHUNK 1000 /* steps between two looks at the log */
#define BURST 64
/* After so many steps in all, points are left alone. */
#define MAX_STEPS 200000

static bool begins_burst(const struct pacer *pacer, uint64_t pc)
{
	for (unsigned int i = 0; pacer->steps < MAX_STEPS && i < pacer->pivot->nr_points; i++) {
		if (pacer->pivot->points[i].pc == pc)
			return true;
	}
	return false;
}

bool pacer_would_step(const struct pacer *pacer, const struct thread *thread)
{
	return thread->count >= pacer->from_count &&
	       (pacer->ahead || begins_burst(pacer, thread->event.pc));
}

/* The goal comes first. A line that has a stop point of its own leaves no room for others. */
static void set_points(struct pacer *pacer, bool awaits_bursts, struct ibudget_request *request)
{
	const struct pivot *pivot = pacer->pivot;
	unsigned int count = 0;

	if (request->nr_points || pacer->runner->position.turn.location)
		return;
	if (pacer->goal)
		pacer->points[count++] = (struct ibudget_point){ pacer->goal, 1 };
	for (unsigned int i = 0; awaits_bursts && i < pivot->nr_points; i++) {
		if (count < FULL_SPEED_POINTS && pivot->points[i].pc != pacer->goal)
			pacer->points[count++] = pivot->points[i];
	}
	request->points = (uintptr_t)pacer->points;
	request->nr_points = count;
}

static void prepare(void *context, const struct thread *thread, struct ibudget_request *request)
{
	struct pacer *pacer = context;
	struct target *target = pacer->runner->scheduler->target;
	bool steps = pacer_would_step(pacer, thread) && target_steps(target);
	bool is_early = thread->count < pacer->from_count;
	uint64_t count = MIN(pacer->ahead ?: BURST, CHUNK);

	if (pacer->look)
		pacer->look(pacer->context, thread);
	pacer->moves = thread->moves;
	request->branches.anchor = 0;
	set_points(pacer, !steps && !is_early && pacer->steps < MAX_STEPS, request);
	if (is_early)
		measure_limit(target->tree.rule, &thread->event, pacer->from_count - thread->count,
			      request);
	if (!steps) {
		pacer->unbroken_from = pacer->steps;
		return;
	}
	if (pacer->halt > pacer->steps)
		count = MIN(count, pacer->halt - pacer->steps);
	request->flags |= IBUDGET_F_LOG;
	request->engine = IBUDGET_ENGINE_STEP;
	request->count = MIN(request->count, thread->event.instructions + count);
}

static void read_log(struct pacer *pacer)
{
	struct ibudget_log *log = pacer->runner->scheduler->target->steps;
	const struct ibudget_record *record;

	while (log && ibudget_log_refill(log) > 0) {
		while ((record = ibudget_log_take(log))) {
			if (begins_burst(pacer, record->pc))
				pacer->ahead = MAX(pacer->ahead, BURST);
			pacer->ahead = less(pacer->ahead, 1);
			pacer->visit(pacer->context, record);
			pacer->steps++;
		}
	}
}

static void update(void *context, const struct thread *thread)
{
	struct pacer *pacer = context;

	read_log(pacer);
	if (pacer->goal && thread->event.pc == pacer->goal && thread->moves != pacer->moves)
		pacer->hits_left--;
	pacer->has_paused = pacer->is_done(pacer->context);
	if (pacer->has_paused || (pacer->goal && !pacer->hits_left))
		scheduler_pause(pacer->runner->scheduler);
}

/* It counts the arrivals of an until line itself, to have the other stop points for bursts. */
bool pacer_run(struct pacer *pacer, const struct turn *turn)
{
	struct runner *runner = pacer->runner;
	struct schedule *history = g_steal_pointer(&runner->history);
	struct observer observer = { prepare, update, pacer };
	struct turn open = { TURN_UNTIL_BLOCK, .thread = turn->thread };

	pacer->goal = turn->kind == TURN_UNTIL_LOCATION && !turn->state ? turn->pc : 0;
	pacer->hits_left = turn->count;
	pacer->has_paused = false;
	runner->observer = &observer;
	runner_run(runner, pacer->goal ? &open : turn);
	runner_drop(runner);
	runner->observer = NULL;
	runner->history = history;
	runner->last_run = 0;
	runner->scheduler->pause_wanted = runner->scheduler->is_abandoned;
	return !pacer->has_paused;
}
