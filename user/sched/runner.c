// SPDX-License-Identifier: GPL-2.0
#include "sched/landmark.h"
#include "sched/runner.h"

/* How long a full pipe or terminal is waited for before that counts as a block. */
#define PATIENCE_MS 2000

static struct wait *wait_in(const struct runner *r, const struct thread *thread)
{
	return wait_of(&r->scheduler->model.waits, thread);
}

static struct landmark landmark_here(const struct runner *r)
{
	return landmark_of(&r->scheduler->model.waits, r->position.symbols, r->position.thread);
}

static void remember(struct runner *r)
{
	const struct thread *thread = r->position.thread;
	struct turn line = { .thread = thread->event.thread, .count = position_ran(&r->position) };
	bool continues = r->last_run == line.thread;

	if (!line.count && thread->state != THREAD_EXITED)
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
	if (r->position.thread && r->position.turn.kind != TURN_TIMEOUT)
		remember(r);
	g_clear_pointer(&r->position.arrivals, arrivals_end);
	r->position.thread = NULL;
}

bool runner_save(struct runner *r, const char *path, bool signalled, GError **error)
{
	const struct thread *thread = r->position.thread;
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
	case TURN_UNTIL_LOCATION:
		return &seek_location;
	case TURN_UNTIL_EXIT:
		return &seek_exit;
	default:
		return NULL;
	}
}

static bool ends_early(const struct runner *r)
{
	const struct model *model = &r->scheduler->model;
	const struct thread *thread = r->position.thread;
	unsigned int ends = r->position.turn.early_ends;
	const struct thread *earliest = ends & END_WHEN_DUE ? waits_earliest(&model->waits) : NULL;

	return ((ends & END_AFTER_WAKE) && model->tree->wake_ups != r->first_wake_ups) ||
	       (earliest && !model_time_to(model, earliest)) ||
	       ((ends & END_AT_POINT) && thread->event.type == IBUDGET_EVENT_POINT) ||
	       ((ends & END_BEFORE_EXIT_GROUP) && thread_is_offered(thread, EFFECT_EXIT_GROUP));
}

static bool is_open_turn_over(struct runner *r)
{
	const struct thread *thread = r->position.thread;
	const struct turn *turn = &r->position.turn;
	uint64_t ran;

	if (turn->kind == TURN_TIMEOUT)
		return thread->state != THREAD_BLOCKED && !wait_in(r, thread)->real_timeout.length;
	if (thread->state == THREAD_BLOCKED && wait_in(r, thread)->waker == WAKER_READER &&
	    (scheduler_listen(r->scheduler, PATIENCE_MS) || r->scheduler->pause_wanted))
		return false;
	if (thread->state != THREAD_RUNNABLE || turn->kind == TURN_UNTIL_BLOCK)
		return thread->state != THREAD_RUNNABLE;
	ran = position_ran(&r->position);
	if (ran > turn->count)
		risks_add(&r->scheduler->model.risks, RISK_OVERSHOT, thread,
			  "was stopped late (raise --margin)");
	return ran >= turn->count || (ran && ends_early(r));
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
		r->other_registers +=
			!landmark_has_registers_of(&position->turn.landmark, position->thread);
	}
	if (progress == PROGRESS_ARRIVED || progress == PROGRESS_AT_LANDMARK)
		return TURN_DONE;
	if (progress == PROGRESS_ON_THE_WAY ||
	    (progress == PROGRESS_SHORT && position->thread->state == THREAD_BLOCKED &&
	     wait_may_end(&r->scheduler->model.wakers, position->thread)))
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

static void advance(struct runner *r)
{
	struct ibudget_request request = r->scheduler->request;
	struct position *position = &r->position;
	const struct thread *thread = position->thread;
	bool has_new_points;

	if ((position->turn.early_ends & END_AFTER_YIELD) &&
	    thread_is_offered(thread, EFFECT_YIELD)) {
		position->turn.count = position_ran(position) + 1;
		r->has_yielded = true;
	}
	set_limit(r, &request);
	if (r->observer)
		r->observer->prepare(r->observer->context, thread, &request);
	has_new_points = position->arrivals && arrivals_prepare(position->arrivals, &request);
	/* A call that is answered along with new points would jump past an arrival at one. */
	scheduler_advance(r->scheduler, thread, &request,
			  thread->event.type == IBUDGET_EVENT_SYSCALL && !has_new_points);
	if (position->arrivals)
		arrivals_update(position->arrivals);
	if (r->observer)
		r->observer->update(r->observer->context, thread);
}

static void time_out(struct runner *r)
{
	scheduler_time_out(r->scheduler, r->position.thread);
	r->last_run = 0;
	if (r->history)
		schedule_add_turn(r->history, &(struct turn){ .kind = TURN_TIMEOUT,
							      .thread = r->position.turn.thread });
}

enum turn_result runner_resume(struct runner *r)
{
	const struct thread *thread = r->position.thread;
	enum turn_kind kind = r->position.turn.kind;
	struct scheduler *s = r->scheduler;
	enum turn_result result;

	while ((result = check_turn(r)) == TURN_GOES_ON) {
		scheduler_restore_wait_order(s);
		if (s->pause_wanted || runner_is_at_pause(r))
			return TURN_PAUSED;
		if (kind == TURN_TIMEOUT &&
		    (thread->state != THREAD_BLOCKED || wait_in(r, thread)->timed.call))
			time_out(r);
		else if (thread->state == THREAD_RUNNABLE)
			advance(r);
		else if (thread->state == THREAD_BLOCKED && kind != TURN_AT_MOST &&
			 kind != TURN_UNTIL_BLOCK)
			scheduler_await_outside(s, thread, UINT64_MAX);
	}
	runner_drop(r);
	return result;
}

static bool can_begin(const struct runner *r, const struct thread *thread, enum turn_kind kind)
{
	const struct model *model = &r->scheduler->model;

	if (!thread || thread->state == THREAD_EXITED)
		return false;
	if (kind == TURN_TIMEOUT)
		return bitset_has(&model->waits.timed, thread->event.thread) ||
		       wait_in(r, thread)->real_timeout.length;
	return thread->state == THREAD_RUNNABLE || wait_may_end(&model->wakers, thread);
}

bool runner_can_run(const struct runner *r, const struct turn *turn)
{
	const struct thread *thread = tree_thread(r->scheduler->model.tree, turn->thread);

	if (can_begin(r, thread, turn->kind))
		return true;
	diverge_at_start(&r->divergence, turn, thread);
	return false;
}

enum turn_result runner_run(struct runner *r, const struct turn *turn)
{
	struct target *target = r->scheduler->target;
	const struct thread *thread = tree_thread(&target->tree, turn->thread);

	runner_drop(r);
	if (!runner_can_run(r, turn))
		return TURN_FAILED;
	r->position = (struct position){
		.turn = *turn,
		.thread = thread,
		.symbols = &target->symbols,
		.is_rough = engine_is_rough(&r->scheduler->request),
		.first_count = thread->event.instructions,
		.first_error = thread->event.error,
	};
	r->first_wake_ups = target->tree.wake_ups;
	r->has_yielded = false;
	return runner_resume(r);
}
