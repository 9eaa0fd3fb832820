// SPDX-License-Identifier: GPL-2.0
#include "base/error.h"
#include "base/log.h"
#include "base/monotonic.h"
#include "sched/open_turn.h"

#define POLLS_OF_A_TURN 8
#define IDLE_SPIN_MS 10

void open_turn_begin(struct open_turn *open)
{
	open->first_wake_ups = open->lookout.scheduler->target->tree.wake_ups;
	open->last_step = 0;
	open->sighting = SEEN_NOTHING;
	open->yield_stamp = 0;
	open->polls = 0;
}

static bool ends_early(const struct open_turn *open, const struct position *position)
{
	const struct model *model = &open->lookout.scheduler->model;
	const struct thread *thread = position->thread;
	unsigned int ends = position->turn.early_ends;
	struct turn time;

	return ((ends & END_AFTER_WAKE) && model->tree->wake_ups != open->first_wake_ups) ||
	       ((ends & END_AT_POINT) && thread->event.type == IBUDGET_EVENT_POINT) ||
	       ((ends & END_BEFORE_EXIT_GROUP) && thread_is_offered(thread, EFFECT_EXIT_GROUP)) ||
	       ((ends & END_WHEN_DUE) && agenda_is_at_a_clock(model, thread) &&
		!agenda_next(model).in) ||
	       agenda_time(model, &time);
}

bool open_turn_is_over(struct open_turn *open, struct position *position)
{
	struct model *model = &open->lookout.scheduler->model;
	const struct thread *thread = position->thread;
	bool has_moved = thread->moves != position->first.moves;
	uint64_t ran = thread->count - position->first.count;
	struct turn *turn = &position->turn;

	if (position->clock->kind == BY_INSTRUCTIONS && ran > turn->count)
		risks_add(&model->risks, RISK_OVERSHOT, thread,
			  "was stopped late (raise --margin)");
	/* A timer that the turn has set may be due before its end. */
	if (turn->early_ends & END_WHEN_DUE)
		turn->count = MIN(turn->count, plus(ran, MAX(agenda_next(model).in, !has_moved)));
	if (ran >= turn->count && !open->last_step)
		open->last_step = thread->event.instructions + turn->steps + 1;
	return (open->last_step && thread->event.instructions + 1 >= open->last_step) ||
	       (open->yield_stamp && thread->stamp >= open->yield_stamp) || open->sighting ||
	       model->mail.news->len || (has_moved && ends_early(open, position));
}

/* With others able to run, a thread that polls on and on may well be waiting for one of them. */
static bool gives_way(struct open_turn *open, const struct position *position)
{
	const struct thread *thread = position->thread;
	unsigned int ends = position->turn.early_ends;

	if (thread->event.type != IBUDGET_EVENT_SYSCALL ||
	    model_may_have_signal(&open->lookout.scheduler->model, thread))
		return false;
	return ((ends & END_AFTER_YIELD) && thread_is_offered(thread, EFFECT_YIELD)) ||
	       ((ends & END_AFTER_POLLS) && thread_syscall(thread)->wait >= WAIT_POLL &&
		++open->polls >= POLLS_OF_A_TURN);
}

/* The count at which it is over, or is to go on by steps. */
static uint64_t end_of_count(const struct position *position)
{
	return plus(position->first.count, position->turn.count);
}

void open_turn_limit(struct open_turn *open, const struct position *position,
		     struct ibudget_request *request)
{
	const struct run_clock *clock = position->clock;
	const struct thread *thread = position->thread;

	if (open->last_step)
		clock_count_instructions(clock, position->turn.steps,
					 MIN(request->count, open->last_step - 1), request);
	else
		measure_limit(open->lookout.scheduler->target->tree.rule, &thread->event,
			      less(end_of_count(position), thread->count), request);
	if (gives_way(open, position))
		open->yield_stamp = thread->stamp + 1;
	if (open->yield_stamp)
		request->calls = MIN(request->calls, open->yield_stamp / 2);
	if (clock->is_loose && clock->kind == BY_BRANCHES)
		request->flags |= IBUDGET_F_LOOSE;
}

/* A spin uses its turn up at once. If only the outside world can end it, that takes its real time. */
static void spin_out(const struct open_turn *open, const struct position *position)
{
	uint64_t left = less(end_of_count(position), position->thread->count);
	struct scheduler *s = open->lookout.scheduler;

	if (open->sighting != SEEN_ENDLESS_WORK && s->model.tree->runnable.count == 1 &&
	    (left < agenda_next(&s->model).in || model_awaits_outside(&s->model))) {
		left = MIN(left, IDLE_SPIN_MS * NS_PER_MS);
		if (!s->model.mail.news->len)
			scheduler_listen(s, (int)(left / NS_PER_MS));
	}
	tree_charge(&s->target->tree, position->thread, MIN(left, INT64_MAX / 2));
}

bool open_turn_advance(struct open_turn *open, const struct position *position,
		       const struct ibudget_request *request, struct terms terms)
{
	terms.due = open->last_step ? UINT64_MAX : end_of_count(position);
	lookout_advance(&open->lookout, request, terms);
	open->sighting = open->lookout.sighting;
	if (open->sighting == SEEN_LONG_LOOP)
		return diverge(open->lookout.scheduler->target->error,
			       "T%u has no place to stop at; use --clock instructions",
			       position->thread->event.thread);
	if (open->sighting)
		spin_out(open, position);
	if (!open->lookout.has_overshot)
		return true;
	/* The place is sound, but another run would not come to it. */
	if (position->clock->retry == RETRY_ALWAYS)
		return diverge(open->lookout.scheduler->target->error,
			       "the counter's interrupt keeps coming late; use --clock none");
	if (!open->has_told_of_overshoot)
		log_warn(
			"warning: the counter's interrupt came late, so this seed may give other turns another time");
	open->has_told_of_overshoot = true;
	return true;
}
