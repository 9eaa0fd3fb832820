// SPDX-License-Identifier: GPL-2.0
#include <sys/param.h>

#include "divergence.h"
#include "landmark.h"
#include "window.h"

/* Stepping starts at least this far in front of the window, to see a loop that leads into it. */
#define LOOKBACK 1024

bool window_is_rough(const struct ibudget_request *request)
{
	return request->engine != IBUDGET_ENGINE_STEP &&
	       (request->calibration.error_per_entry || request->calibration.error_per_million);
}

/* Without a hash there is nothing to search for: the whole turn is stepped. */
bool window_is_needed(const struct runner *r)
{
	return r->turn.landmark.hash &&
	       (r->turn.landmark.error || runner_error(r) ||
		(!r->in_window && window_is_rough(&r->scheduler->host.request)));
}

static uint64_t half_width(const struct runner *r)
{
	return MIN(r->turn.landmark.error, r->turn.count) + runner_error(r);
}

/* How far the thread is in front of a place that is @widths half widths short of the end. */
static uint64_t distance(const struct runner *r, unsigned int widths)
{
	return r->turn.count - MIN(r->turn.count, runner_ran(r) + widths * half_width(r));
}

static bool is_at_landmark(struct runner *r)
{
	return r->thread->event.type != IBUDGET_EVENT_SYSCALL &&
	       landmark_has_registers_of(&r->turn.landmark, r->thread) &&
	       image_is_at(r->scheduler, r->thread, r->turn.landmark.place);
}

enum turn_result window_judge(struct runner *r)
{
	if (!r->in_window) {
		if (distance(r, 3) > 2 * LOOKBACK)
			return TURN_GOES_ON;
		if (!distance(r, 1) && runner_ran(r))
			return diverge_in_window(r, "may be past");
		r->in_window = true;
		if (!half_width(r))
			return r->turn.count ? TURN_GOES_ON : TURN_DONE;
		r->until = until_begin(r->scheduler, r->thread, r->turn.landmark.place,
				       IBUDGET_UNLIMITED);
	}
	if (runner_ran(r) && is_at_landmark(r)) {
		if (distance(r, 1))
			return diverge_in_window(r, "is in a loop whose laps all look like");
		r->landmarks++;
		return TURN_DONE;
	}
	if (runner_ran(r) >= r->turn.count + half_width(r))
		return diverge_in_window(r, "did not come to");
	return TURN_GOES_ON;
}

void window_shape(struct runner *r, struct ibudget_request *request)
{
	if (r->in_window) {
		request->engine = IBUDGET_ENGINE_STEP;
		request->count = r->first_count + r->turn.count + half_width(r);
		/* Every arrival is to be looked at. */
		if (r->until)
			r->until->only.hits = 1;
	} else if (window_is_needed(r)) {
		/* The error grows on the way, so go only part of it at a time. */
		request->count = r->thread->event.instructions + (distance(r, 3) - LOOKBACK) / 2;
	} else if (window_is_rough(request)) {
		request->engine = IBUDGET_ENGINE_STEP;
	}
}
