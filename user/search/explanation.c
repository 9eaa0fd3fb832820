// SPDX-License-Identifier: GPL-2.0
#include "base/log.h"
#include "search/explanation.h"
#include "search/sides.h"

#define MAX_EXPLAINED 3

/* The memory that an interpreter's threads fight over says nothing of the script's. */
static bool is_in_a_script(const json_t *turn)
{
	const json_t *frame;
	size_t i;

	json_array_foreach(json_object_get(turn, "stack"), i, frame) {
		if (json_is_true(json_object_get(frame, "user")))
			return json_is_true(json_object_get(frame, "script"));
	}
	return false;
}

static void explain(json_t *turn, struct pivot *pivot)
{
	struct window window;

	if (!pivot_survey(pivot))
		return;
	window = window_measure(pivot);
	json_object_set_new(turn, "window", window_as_json(&window));
	json_object_set_new(turn, "accesses",
			    is_in_a_script(turn) ? json_array() : sides_find(pivot, &window));
	edges_free(&window.edges);
}

void explanation_add(json_t *turns, struct search *search, const struct outcome *failure,
		     double seconds)
{
	size_t left = MIN(decisions_preemptions(&failure->decisions), MAX_EXPLAINED), i;
	double deadline = monotonic_seconds() + seconds;
	json_t *turn;

	json_array_foreach(turns, i, turn) {
		size_t slice = json_integer_value(json_object_get(turn, "number")) - 1;
		double now = monotonic_seconds();

		if (!left || !decisions_preempts_at(&failure->decisions, slice))
			continue;
		log_progress("explaining");
		explain(turn, &(struct pivot){
				      search, failure, slice, failure->decisions.at[slice].thread,
				      .deadline = now + (deadline - now) / (double)left-- });
	}
}
