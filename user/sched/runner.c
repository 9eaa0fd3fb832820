// SPDX-License-Identifier: GPL-2.0
#include "base/error.h"
#include "model/agenda.h"
#include "sched/chronicle.h"
#include "seek/landmark.h"
#include "sched/runner.h"
#include "seek/seekers.h"

/* How long a full pipe or terminal is waited for before that counts as a block. */
#define PATIENCE_MS 2000

static bool counts_instructions(const struct runner *r)
{
	return r->scheduler->clock.kind == BY_INSTRUCTIONS;
}

static bool follows_a_trail(const struct runner *r)
{
	return !counts_instructions(r) && r->position.turn.kind == TURN_AT_MOST;
}

static struct chronicle chronicle_of(const struct runner *r)
{
	return (struct chronicle){ r->history, &r->scheduler->model,
				   r->skips_names ? NULL : r->position.symbols };
}

/* Adds the lines of the turn so far. Those of a trail stand for the earlier turns that it goes on from. */
static void write_down(const struct runner *r, bool continues)
{
	const struct thread *thread = r->position.thread;
	struct chronicle chronicle = chronicle_of(r);

	if (follows_a_trail(r))
		chronicle_add_trail(&chronicle, &r->open.lookout.trail);
	else if (!counts_instructions(r))
		chronicle_add_line(&chronicle, thread, &r->position.turn);
	else
		chronicle_add_count(&chronicle, &r->position, continues,
				    r->open.yield_stamp && thread->stamp == r->open.yield_stamp);
}

static void note_traps(struct runner *r, bool continues)
{
	uint64_t traps = r->scheduler->target->tree.traps - r->traps_seen;

	r->traps_seen += traps;
	r->has_traps &= continues;
	if (!traps || !r->traps)
		return;
	*array_at(r->traps, uint64_t, r->traps->len - r->has_traps) += traps;
	r->has_traps = true;
}

static void remember(struct runner *r)
{
	const struct thread *thread = r->position.thread;
	bool continues = r->last_run == thread->event.thread;

	if (thread->moves == r->position.first.moves &&
	    (thread->state == THREAD_RUNNABLE || !r->position.has_moved))
		return;
	r->turns += !continues;
	note_traps(r, continues);
	r->last_run = thread->state == THREAD_RUNNABLE ? thread->event.thread : 0;
	if (r->history && follows_a_trail(r))
		g_array_set_size(r->history->turns, r->trail_line);
	if (r->history)
		write_down(r, continues);
}

void runner_drop(struct runner *r)
{
	if (r->position.thread && turn_runs(&r->position.turn))
		remember(r);
	g_clear_pointer(&r->position.arrivals, arrivals_end);
	g_clear_pointer(&r->position.seen, g_free);
	r->position.thread = NULL;
}

void runner_close(struct runner *r)
{
	r->history = NULL;
	runner_drop(r);
	lookout_free(&r->open.lookout);
	g_clear_pointer(&r->traps, g_array_unref);
}

static void add_turn_in_progress(const struct runner *r, const struct thread *thread)
{
	struct turn line = { .thread = thread->event.thread };

	if (follows_a_trail(r)) {
		g_array_set_size(r->history->turns, r->trail_line);
		write_down(r, false);
		return;
	}
	line.count = target_count(r->scheduler->target, thread) - r->position.first.instructions;
	if (line.count && thread->state == THREAD_RUNNABLE && !r->scheduler->running)
		write_down(r, false);
	else if (line.count)
		schedule_add_turn(r->history, &line);
}

bool runner_save(struct runner *r, const char *path, bool signalled, GError **error)
{
	const struct thread *thread = turn_runs(&r->position.turn) ? r->position.thread : NULL;
	GArray *turns = r->history->turns;
	bool is_saved;

	r->history->turns = g_array_copy(turns);
	if (thread)
		add_turn_in_progress(r, thread);
	if (signalled && thread)
		schedule_add_turn(r->history, &(struct turn){ .kind = TURN_UNTIL_BLOCK,
							      .thread = thread->event.thread });
	is_saved = schedule_save(r->history, path, error);
	g_array_unref(r->history->turns);
	r->history->turns = turns;
	return is_saved;
}

static uint64_t left_until_pause(const struct runner *r, const struct thread *thread)
{
	if (r->pause.count == IBUDGET_UNLIMITED ||
	    (r->pause.thread && r->pause.thread != thread->event.thread))
		return IBUDGET_UNLIMITED;
	return less(r->pause.count,
		    r->pause.thread ? thread->count : r->scheduler->model.tree->count);
}

bool runner_is_at_pause(const struct runner *r)
{
	const struct thread *thread = tree_thread(r->scheduler->model.tree, r->pause.thread ?: 1);

	return !left_until_pause(r, thread) || (r->pause.thread && thread->state == THREAD_EXITED);
}

/* Format 1 has no line for the end of such a wait, unless the clock has been moved. */
static bool times_out_unasked(const struct model *model, const struct thread *thread)
{
	return !model_is_whole(model) && bitset_has(&model->waits.timed, thread->event.thread) &&
	       !timed_wait_needs_a_line(thread_syscall(thread));
}

/* For a blocked thread that a line needs. Where inputs are given, so are all signals from outside. */
static bool is_worth_waiting_for(const struct model *model, const struct thread *thread)
{
	enum waker waker = waker_of(&model->wakers, thread);

	if (!inputs_are_given(&model->world.inputs))
		return waker != WAKER_INSIDE || times_out_unasked(model, thread);
	return waker > WAKER_SIGNAL &&
	       exchange_of(&model->world.inputs, thread)->state != EXCHANGE_ENDLESS;
}

static bool is_unbound_turn_over(struct runner *r)
{
	const struct model *model = &r->scheduler->model;
	const struct thread *thread = r->position.thread;
	bool is_until_block = r->position.turn.kind == TURN_UNTIL_BLOCK;

	if (thread->state == THREAD_BLOCKED && !r->position.has_moved && model_is_whole(model) &&
	    is_until_block)
		return !is_worth_waiting_for(model, thread);
	if (thread->state == THREAD_BLOCKED && !model->mail.news->len &&
	    wait_is_for_a_reader(&model->wakers, thread) &&
	    (scheduler_listen(r->scheduler, PATIENCE_MS) || r->scheduler->pause_wanted))
		return false;
	return thread->state != THREAD_RUNNABLE ||
	       (!is_until_block && open_turn_is_over(&r->open, &r->position));
}

static enum turn_result check_turn(struct runner *r)
{
	struct position *position = &r->position;
	const struct seeker *seeker = seeker_of(position);
	enum progress progress;

	if (*r->divergence.error)
		return TURN_FAILED;
	if (!seeker)
		return is_unbound_turn_over(r) ? TURN_DONE : TURN_GOES_ON;
	progress = seeker->check(position);
	if (progress == PROGRESS_AT_LANDMARK) {
		r->landmarks++;
		if (!landmark_has_registers_of(&position->turn.landmark, position->thread) &&
		    !r->other_registers++)
			r->divergence.other_registers_line = position->turn.line;
	}
	if (progress == PROGRESS_ARRIVED || progress == PROGRESS_AT_LANDMARK)
		return TURN_DONE;
	if (progress == PROGRESS_ON_THE_WAY ||
	    (progress == PROGRESS_SHORT && position->thread->state == THREAD_BLOCKED &&
	     is_worth_waiting_for(&r->scheduler->model, position->thread)))
		return TURN_GOES_ON;
	r->wants_retry = progress == PROGRESS_LATE && position_may_be_overshot(position);
	diverge_on_the_way(&r->divergence, position, progress);
	return TURN_FAILED;
}

bool runner_may_retry(const struct runner *r)
{
	const struct run_clock *clock = &r->scheduler->clock;

	return clock->retry == RETRY_ALWAYS ||
	       (clock->retry == RETRY_UNSEEN && !model_has_left_traces(&r->scheduler->model));
}

struct ibudget_request runner_request(const struct runner *r)
{
	struct ibudget_request request = r->scheduler->request;

	clock_set_margins(&r->scheduler->clock, runner_may_retry(r), &request);
	return request;
}

static void set_limit(struct runner *r, struct ibudget_request *request)
{
	struct position *position = &r->position;
	const struct seeker *seeker = seeker_of(position);
	uint64_t pause = left_until_pause(r, position->thread), margin = request->margin;

	if (seeker && seeker->prepare)
		seeker->prepare(position, request);
	if (r->observer)
		r->observer->prepare(r->observer->context, position->thread, request);
	if (position->turn.kind == TURN_AT_MOST)
		open_turn_limit(&r->open, position, request);
	/* A pause has to be exact, where the seeker's own limit need not be. */
	if (pause != IBUDGET_UNLIMITED)
		request->margin = margin;
	measure_limit(r->scheduler->target->tree.rule, &position->thread->event, pause, request);
}

/*
 * The module cannot tell when a clock is owed a guess at instructions. So by such a count it answers
 * only a thread that is known to read the clocks, and only up to where a line may be due.
 */
static struct leeway leeway_of(const struct runner *r, struct ibudget_request *request)
{
	const struct position *position = &r->position;
	const struct thread *thread = position->thread;
	struct leeway leeway = { request->count, position->turn.kind == TURN_AT_MOST };

	if (r->observer || position->arrivals || position->stop.pc)
		return (struct leeway){ 0 };
	if (position->turn.kind == TURN_COUNT)
		leeway.until =
			MIN(leeway.until, plus(position->first.instructions, position->turn.count));
	if (position->turn.kind == TURN_CALLS && position_counted(position) == position->turn.count)
		return (struct leeway){ 0 };
	if (!follows_a_trail(r))
		return leeway;
	if (!agenda_is_at_a_clock(&r->scheduler->model, thread))
		return (struct leeway){ 0 };
	measure_limit(r->scheduler->target->tree.rule, &thread->event, VTIME_GRAIN, request);
	return leeway;
}

static void advance(struct runner *r)
{
	struct ibudget_request request = runner_request(r);
	struct position *position = &r->position;
	const struct thread *thread = position->thread;
	struct terms terms = { 0 };

	set_limit(r, &request);
	/* A call that is answered along with new points would jump past an arrival at one. */
	terms.may_decide = !position->arrivals || !arrivals_prepare(position->arrivals, &request);
	terms.leeway = leeway_of(r, &request);
	if (follows_a_trail(r))
		r->wants_retry = !open_turn_advance(&r->open, position, &request, terms);
	else
		scheduler_advance(r->scheduler, thread, &request, terms.may_decide, terms.leeway);
	position->has_moved = true;
	if (*r->divergence.error)
		diverge_add_line(&r->divergence, position->turn.line);
	if (position->arrivals)
		arrivals_update(position->arrivals);
	if (r->observer)
		r->observer->update(r->observer->context, thread);
}

static void take_line(struct runner *r, const struct turn *turn)
{
	/* It is in the history first, since a signal that it sends may end the recording. */
	if (r->history)
		schedule_add_turn(r->history, &(struct turn){ turn->kind, turn->thread,
							      .is_outside = turn->is_outside,
							      .count = turn->count });
	r->last_run = 0;
	scheduler_take(r->scheduler, turn);
}

/* With no line to say so, the wait ends as it would have in real time, and no clock moves. */
static void await_thread(struct runner *r, const struct thread *thread)
{
	struct model *model = &r->scheduler->model;
	struct wait *wait = wait_of(&model->waits, thread);
	bool may_time_out = times_out_unasked(model, thread);
	uint64_t left =
		may_time_out ? vtime_due_in(&model->vtime, &wait->timed.deadline) : UINT64_MAX;

	if (may_time_out && (!left || waker_of(&model->wakers, thread) <= WAKER_SIGNAL ||
			     model->tree->runnable.count)) {
		wait->timed.deadline.at = 0;
		scheduler_take(r->scheduler, &(struct turn){ .kind = TURN_TIMEOUT,
							     .thread = thread->event.thread });
	} else {
		scheduler_await_outside(r->scheduler, thread, left);
	}
}

enum turn_result runner_resume(struct runner *r)
{
	const struct thread *thread = r->position.thread;
	enum turn_kind kind = r->position.turn.kind;
	struct scheduler *s = r->scheduler;
	enum turn_result result = TURN_DONE;

	while (!turn_runs(&r->position.turn) || (result = check_turn(r)) == TURN_GOES_ON) {
		scheduler_restore_wait_order(s);
		if (s->pause_wanted || runner_is_at_pause(r))
			return TURN_PAUSED;
		if (!turn_runs(&r->position.turn)) {
			if (model_can_take(&s->model, &r->position.turn))
				take_line(r, &r->position.turn);
			result = *r->divergence.error ? TURN_FAILED : TURN_DONE;
			break;
		}
		if (thread->state == THREAD_RUNNABLE)
			advance(r);
		else if (thread->state == THREAD_BLOCKED && kind != TURN_AT_MOST &&
			 (kind != TURN_UNTIL_BLOCK ||
			  (!r->position.has_moved && model_is_whole(&s->model))))
			await_thread(r, thread);
	}
	runner_drop(r);
	return result;
}

static bool can_begin(const struct model *model, const struct thread *thread,
		      const struct turn *turn)
{
	if (!turn_runs(turn))
		return model_can_take(model, turn);
	return thread && (thread->state == THREAD_RUNNABLE ||
			  (thread->state == THREAD_BLOCKED && is_worth_waiting_for(model, thread)));
}

bool runner_can_run(const struct runner *r, const struct turn *turn)
{
	const struct thread *thread = tree_thread(r->scheduler->model.tree, turn->thread);

	if (can_begin(&r->scheduler->model, thread, turn))
		return true;
	diverge_at_start(&r->divergence, turn, thread);
	return false;
}

enum turn_result runner_run(struct runner *r, const struct turn *turn)
{
	struct target *target = r->scheduler->target;
	struct model *model = &r->scheduler->model;
	const struct thread *thread = tree_thread(&target->tree, turn->thread ?: 1);

	runner_drop(r);
	if (!runner_can_run(r, turn))
		return TURN_FAILED;
	r->position = position_at_start(turn, thread, &r->scheduler->clock, target);
	if (!follows_a_trail(r)) {
		trail_free(&r->open.lookout.trail);
	} else if (r->last_run != turn->thread || r->open.lookout.trail.thread != thread) {
		r->trail_line = r->history ? r->history->turns->len : 0;
		trail_begin(&r->open.lookout.trail, thread);
	}
	if (turn->landmark.finish == FINISH_INPUT && !inputs_are_given(&model->world.inputs))
		r->position.turn.landmark.finish = FINISH_UNSTATED;
	if (turn_runs(turn))
		g_array_set_size(model->mail.news, 0);
	open_turn_begin(&r->open);
	return runner_resume(r);
}
