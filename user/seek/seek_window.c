// SPDX-License-Identifier: GPL-2.0
/*
 * Finding the end of a turn whose count is not exact, in its recording or in this run. The counter
 * takes the thread to short of the *error window*, in which the end must lie. From there it is
 * stepped, to where the pc and the registers are those of the landmark.
 */
#include "seek/landmark.h"
#include "seek/position.h"
#include "symbols/names.h"

/* Stepping starts at least this far in front of the window, to see a loop that leads into it. */
#define LOOKBACK 1024

/* Without a hash there is nothing to search for: the whole turn is stepped. */
bool seek_window_applies(const struct position *position)
{
	const struct landmark *landmark = &position->turn.landmark;

	return !landmark->finish && landmark->hash && position->thread->state == THREAD_RUNNABLE &&
	       (landmark->error || position_error(position) || position->is_rough);
}

static uint64_t half_width(const struct position *position)
{
	return MIN(position->turn.landmark.error, position->turn.count) + position_error(position);
}

/* How far the thread is in front of a place that is @widths half widths short of the end. */
static uint64_t distance(const struct position *position, unsigned int widths)
{
	return less(position->turn.count, position_ran(position) + widths * half_width(position));
}

static bool is_at_landmark(const struct position *position)
{
	const struct landmark *landmark = &position->turn.landmark;
	const struct thread *thread = position->thread;

	return thread->event.type != IBUDGET_EVENT_SYSCALL &&
	       landmark_has_registers_of(landmark, thread) &&
	       names_is_at(position->symbols, thread, landmark->place);
}

static enum progress check(struct position *position)
{
	uint64_t ran = position_ran(position);

	if (!position->in_window) {
		if (distance(position, 3) > 2 * LOOKBACK)
			return PROGRESS_ON_THE_WAY;
		if (!distance(position, 1) && ran)
			return PROGRESS_PAST_WINDOW;
		position->in_window = true;
		if (half_width(position))
			position->arrivals =
				arrivals_begin(position->symbols, position->thread,
					       position->turn.landmark.place, IBUDGET_UNLIMITED);
	}
	if (!half_width(position))
		return seek_count.check(position);
	if (ran && is_at_landmark(position))
		return distance(position, 1) ? PROGRESS_AMBIGUOUS : PROGRESS_AT_LANDMARK;
	return ran < position->turn.count + half_width(position) ? PROGRESS_ON_THE_WAY :
								   PROGRESS_NOT_IN_WINDOW;
}

static void prepare(struct position *position, struct ibudget_request *request)
{
	if (!position->in_window) {
		/* The error grows on the way, so go only part of it at a time. */
		clock_count_instructions(position->clock, position->turn.count,
					 position->thread->event.instructions +
						 (distance(position, 3) - LOOKBACK) / 2,
					 request);
		return;
	}
	request->engine = IBUDGET_ENGINE_STEP;
	request->count = position->first.instructions + position->turn.count + half_width(position);
	/* Every arrival is to be looked at. */
	if (position->arrivals)
		position->arrivals->only.hits = 1;
}

const struct seeker seek_window = { check, prepare };
