// SPDX-License-Identifier: GPL-2.0
/* Finding a position by an exact count of instructions. */
#include "seek/landmark.h"
#include "seek/position.h"

/* A turn that says how it finishes needs no stepped tail: its limit is only a backstop. */
#define BACKSTOP 1000

static bool ends_at_a_call(const struct position *position)
{
	return position->turn.landmark.finish > FINISH_EXITED;
}

/* With a count that is not exact, it is the first wake-up in the error window that looks right. */
static enum progress check_wake_up(const struct position *position, uint64_t error)
{
	const struct thread *thread = position->thread;
	uint64_t ran = position_ran(position);

	return ran && plus(ran, error) >= position->turn.count &&
			       thread->event.type == IBUDGET_EVENT_WOKE &&
			       landmark_has_registers_of(&position->turn.landmark, thread) &&
			       position_check_landmark(position) == PROGRESS_AT_LANDMARK ?
		       PROGRESS_AT_LANDMARK :
		       PROGRESS_ON_THE_WAY;
}

static enum progress check(struct position *position)
{
	const struct landmark *landmark = &position->turn.landmark;
	uint64_t ran = position_ran(position), error = position_error(position),
		 count = position->turn.count;
	enum thread_state state = position->thread->state;

	if (ran > plus(count, error))
		return PROGRESS_LATE;
	if (state == THREAD_RUNNABLE && landmark->finish == FINISH_WOKE && landmark->place &&
	    (error || landmark->error))
		return check_wake_up(position, plus(error, landmark->error));
	if (state == THREAD_RUNNABLE)
		return (landmark->finish && !ends_at_a_call(position)) || ran < count ?
			       PROGRESS_ON_THE_WAY :
			       position_check_landmark(position);
	/* A turn of no instructions takes a signal, or a page fault. */
	if (state == THREAD_BLOCKED && !position->has_moved && (count || landmark->finish))
		return PROGRESS_SHORT;
	if (plus(ran + error, landmark->error) < count ||
	    (landmark->finish && (landmark->finish == FINISH_EXITED) != (state == THREAD_EXITED)))
		return PROGRESS_SHORT;
	return position_check_landmark(position);
}

static void prepare(struct position *position, struct ibudget_request *request)
{
	clock_count_instructions(position->clock, position->turn.count,
				 plus(position->first.instructions, position->turn.count), request);
	/* The last instruction may be a call that is held in front, and not behind. */
	if (ends_at_a_call(position) && position->thread->event.type == IBUDGET_EVENT_SYSCALL &&
	    position->thread->event.instructions + 1 == request->count)
		return;
	if (position->turn.landmark.finish) {
		request->count =
			plus(MAX(request->count, position->thread->event.instructions), BACKSTOP);
		request->margin = 0;
	} else if (position->is_rough) {
		request->engine = IBUDGET_ENGINE_STEP;
	}
}

const struct seeker seek_count = { check, prepare };
