// SPDX-License-Identifier: GPL-2.0
#include "base/log.h"
#include "search/explain/explanation.h"
#include "search/explain/sides.h"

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
	bool is_surveyed = pivot_survey(pivot);
	struct window window = is_surveyed ? window_measure(pivot) : (struct window){ 0 };

	json_object_set_new(turn, "window", window_as_json(&window));
	json_object_set_new(turn, "accesses",
			    is_surveyed && !is_in_a_script(turn) ? sides_find(pivot, &window) :
								   json_array());
	edges_free(&window.edges);
}

static size_t slice_of(const json_t *turn)
{
	return json_integer_value(json_object_get(turn, "number")) - 1;
}

/* Of too many, those that look most like a race come first. NULL if none is left. */
static json_t *next_turn(json_t *turns, const struct search *search, const struct outcome *failure)
{
	unsigned int best_rank = 0;
	json_t *turn, *best = NULL;
	size_t i;

	json_array_foreach(turns, i, turn) {
		const struct race_site *site = race_sites_find(
			&search->sites, failure->decisions.at[slice_of(turn)].end.pc);
		unsigned int rank = site ? 2 + site->rank : 1;

		if (json_object_get(turn, "stack") && !json_object_get(turn, "window") &&
		    rank > best_rank) {
			best = turn;
			best_rank = rank;
		}
	}
	return best;
}

void explanation_add(json_t *turns, struct search *search, const struct outcome *failure,
		     double seconds)
{
	size_t left = MIN(decisions_preemptions(&failure->decisions), MAX_EXPLAINED);
	double deadline = monotonic_seconds() + seconds;

	for (json_t *turn; left && seconds > 0 && (turn = next_turn(turns, search, failure));
	     left--) {
		double now = monotonic_seconds();

		log_progress("explaining");
		explain(turn, &(struct pivot){ search, failure, slice_of(turn),
					       failure->decisions.at[slice_of(turn)].thread,
					       .deadline = now + (deadline - now) / (double)left });
	}
}
