// SPDX-License-Identifier: GPL-2.0
#include "base/error.h"
#include "model/agenda.h"
#include "sched/landmark.h"
#include "sched/runner.h"

/* How long a full pipe or terminal is waited for before that counts as a block. */
#define PATIENCE_MS 2000
#define POLLS_OF_A_TURN 8

static struct landmark landmark_here(const struct runner *r)
{
	return landmark_of(&r->scheduler->model, r->position.symbols, r->position.thread,
			   r->has_yielded && position_ran(&r->position) == r->position.turn.count);
}

static void remember(struct runner *r)
{
	const struct thread *thread = r->position.thread;
	struct turn line = { .thread = thread->event.thread, .count = position_ran(&r->position) };
	bool continues = r->last_run == line.thread;

	if (!line.count && (thread->state == THREAD_RUNNABLE || !r->position.has_moved))
		return;
	r->turns += !continues;
	r->last_run = thread->state == THREAD_RUNNABLE ? line.thread : 0;
	if (!r->history)
		return;
	line.landmark = landmark_here(r);
	line.landmark.error = position_error(&r->position);
	if (continues) {
		const struct turn *last = schedule_turn(r->history, r->history->turns->len - 1);

		line.count += last->count;
		line.landmark.error += last->landmark.error;
		g_array_set_size(r->history->turns, r->history->turns->len - 1);
	}
	schedule_add_turn(r->history, &line);
}

void runner_drop(struct runner *r)
{
	if (r->position.thread && turn_runs(&r->position.turn))
		remember(r);
	g_clear_pointer(&r->position.arrivals, arrivals_end);
	r->position.thread = NULL;
}

void runner_close(struct runner *r)
{
	r->history = NULL;
	runner_drop(r);
	g_clear_pointer(&r->log, ibudget_log_close);
}

bool runner_save(struct runner *r, const char *path, bool signalled, GError **error)
{
	const struct thread *thread = turn_runs(&r->position.turn) ? r->position.thread : NULL;
	struct turn line = { .thread = r->position.turn.thread };
	size_t nr_turns = r->history->turns->len;
	bool is_saved;

	if (thread)
		line.count = target_count(r->scheduler->target, thread) - r->position.first_count;
	if (thread && thread->state == THREAD_RUNNABLE && !r->scheduler->running)
		line.landmark = landmark_here(r);
	if (line.count)
		schedule_add_turn(r->history, &line);
	if (signalled && thread)
		schedule_add_turn(r->history, &(struct turn){ .kind = TURN_UNTIL_BLOCK,
							      .thread = line.thread });
	is_saved = schedule_save(r->history, path, error);
	g_array_set_size(r->history->turns, nr_turns);
	return is_saved;
}

static uint64_t left_until_pause(const struct runner *r, const struct thread *thread)
{
	if (r->pause.count == IBUDGET_UNLIMITED ||
	    (r->pause.thread && r->pause.thread != thread->event.thread))
		return IBUDGET_UNLIMITED;
	return less(r->pause.count, r->pause.thread ? thread->event.instructions :
						      r->scheduler->model.tree->instructions);
}

bool runner_is_at_pause(const struct runner *r)
{
	const struct thread *thread = tree_thread(r->scheduler->model.tree, r->pause.thread ?: 1);

	return !left_until_pause(r, thread) || (r->pause.thread && thread->state == THREAD_EXITED);
}

/* NULL for a turn that has no position to go to. */
static const struct seeker *seeker_of(const struct position *position)
{
	switch (position->turn.kind) {
	case TURN_COUNT:
		return seek_window_applies(position) ? &seek_window : &seek_count;
	case TURN_BRANCHES:
		return &seek_branches;
	case TURN_UNTIL_LOCATION:
		return &seek_location;
	case TURN_UNTIL_EXIT:
		return &seek_exit;
	default:
		return NULL;
	}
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

static bool ends_early(const struct runner *r)
{
	const struct model *model = &r->scheduler->model;
	const struct thread *thread = r->position.thread;
	unsigned int ends = r->position.turn.early_ends;
	struct turn time;

	return ((ends & END_AFTER_WAKE) && model->tree->wake_ups != r->first_wake_ups) ||
	       ((ends & END_AT_POINT) && thread->event.type == IBUDGET_EVENT_POINT) ||
	       ((ends & END_BEFORE_EXIT_GROUP) && thread_is_offered(thread, EFFECT_EXIT_GROUP)) ||
	       ((ends & END_WHEN_DUE) && agenda_is_at_a_clock(model, thread) &&
		!agenda_next(model).in) ||
	       agenda_time(model, &time);
}

static bool is_open_turn_over(struct runner *r)
{
	const struct model *model = &r->scheduler->model;
	const struct thread *thread = r->position.thread;
	const struct turn *turn = &r->position.turn;
	uint64_t ran;

	if (thread->state == THREAD_BLOCKED && !r->position.has_moved && model_is_whole(model) &&
	    turn->kind == TURN_UNTIL_BLOCK)
		return !is_worth_waiting_for(model, thread);
	if (thread->state == THREAD_BLOCKED && !model->mail.news->len &&
	    wait_is_for_a_reader(&model->wakers, thread) &&
	    (scheduler_listen(r->scheduler, PATIENCE_MS) || r->scheduler->pause_wanted))
		return false;
	if (thread->state != THREAD_RUNNABLE || turn->kind == TURN_UNTIL_BLOCK)
		return thread->state != THREAD_RUNNABLE;
	ran = position_ran(&r->position);
	if (ran > turn->count)
		risks_add(&r->scheduler->model.risks, RISK_OVERSHOT, thread,
			  "was stopped late (raise --margin)");
	/* A timer that the turn has set may be due before its end. */
	if (turn->early_ends & END_WHEN_DUE)
		r->position.turn.count =
			MIN(turn->count, plus(ran, MAX(agenda_next(model).in, !ran)));
	return ran >= turn->count || model->mail.news->len || (ran && ends_early(r));
}

static enum turn_result check_turn(struct runner *r)
{
	struct position *position = &r->position;
	const struct seeker *seeker = seeker_of(position);
	enum progress progress;

	if (*r->divergence.error)
		return TURN_FAILED;
	if (!seeker)
		return is_open_turn_over(r) ? TURN_DONE : TURN_GOES_ON;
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
	diverge_on_the_way(&r->divergence, position, progress);
	return TURN_FAILED;
}

static void set_limit(struct runner *r, struct ibudget_request *request)
{
	struct position *position = &r->position;
	const struct seeker *seeker = seeker_of(position);
	uint64_t pause =
		plus(position->thread->event.instructions, left_until_pause(r, position->thread));

	if (position->turn.kind == TURN_AT_MOST)
		request->count = plus(position->first_count, position->turn.count);
	if (seeker && seeker->prepare)
		seeker->prepare(position, request);
	/* A pause has to be exact, where the seeker's own limit need not be. */
	if (pause != IBUDGET_UNLIMITED)
		request->margin = r->scheduler->request.margin;
	request->count = MIN(request->count, pause);
}

static struct leeway leeway_of(const struct runner *r, const struct ibudget_request *request)
{
	const struct position *position = &r->position;
	struct leeway leeway = { request->count, position->turn.kind == TURN_AT_MOST };

	if (position->turn.kind == TURN_COUNT)
		leeway.until = MIN(leeway.until, plus(position->first_count, position->turn.count));
	return r->observer || position->arrivals ? (struct leeway){ 0 } : leeway;
}

/* With others able to run, a thread that polls on and on may well be waiting for one of them. */
static bool gives_way(struct runner *r)
{
	const struct thread *thread = r->position.thread;
	unsigned int ends = r->position.turn.early_ends;

	if (thread->event.type != IBUDGET_EVENT_SYSCALL ||
	    model_may_have_signal(&r->scheduler->model, thread))
		return false;
	return ((ends & END_AFTER_YIELD) && thread_is_offered(thread, EFFECT_YIELD)) ||
	       ((ends & END_AFTER_POLLS) && thread_syscall(thread)->wait >= WAIT_POLL &&
		++r->polls >= POLLS_OF_A_TURN);
}

static void advance(struct runner *r)
{
	struct ibudget_request request = r->scheduler->request;
	struct position *position = &r->position;
	const struct thread *thread = position->thread;
	bool has_new_points;

	if (gives_way(r)) {
		position->turn.count = position_ran(position) + 1;
		r->has_yielded = true;
	}
	set_limit(r, &request);
	if (r->observer)
		r->observer->prepare(r->observer->context, thread, &request);
	has_new_points = position->arrivals && arrivals_prepare(position->arrivals, &request);
	/* A call that is answered along with new points would jump past an arrival at one. */
	scheduler_advance(r->scheduler, thread, &request, !has_new_points, leeway_of(r, &request));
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
	if (turn->kind == TURN_BRANCHES) {
		r->log = r->log ?: target_open_log(target, POSITION_LOG_CAPACITY, 0);
		if (!r->log)
			return TURN_FAILED;
	}
	r->position = (struct position){
		.log = r->log,
		.turn = *turn,
		.thread = thread,
		.symbols = &target->symbols,
		.is_rough = engine_is_rough(&r->scheduler->request),
		.first_count = thread->event.instructions,
		.first_error = thread->event.error,
	};
	if (turn->landmark.finish == FINISH_INPUT && !inputs_are_given(&model->world.inputs))
		r->position.turn.landmark.finish = FINISH_UNSTATED;
	if (turn_runs(turn))
		g_array_set_size(model->mail.news, 0);
	r->first_wake_ups = target->tree.wake_ups;
	r->has_yielded = false;
	r->polls = 0;
	return runner_resume(r);
}
