/* SPDX-License-Identifier: GPL-2.0 */
/* The clock of a run, and what it makes of a request. docs/design/clocks.md has the reasons. */
#ifndef IBUDGET_SEEK_RUN_CLOCK_H
#define IBUDGET_SEEK_RUN_CLOCK_H

#include "format/schedule.h"
#include "target/target.h"

/* What becomes of a run in which a thread is stopped too late. */
enum retry {
	RETRY_NEVER,
	RETRY_UNSEEN, /* it is made again, if nobody can tell */
	RETRY_ALWAYS,
};

/* What the earlier tries at a run have taught. Zero for the first. */
struct tries {
	unsigned int overshoots;
	unsigned int widenings; /* of the margins */
	unsigned int at_this_width; /* overshoots since the latest of those */
	unsigned int line; /* of the latest overshoot, or 0 */
	uint64_t loop; /* a pc in one that has kept others waiting with no place to stop at; or 0 */
	bool doubts_place; /* of that line, which has had two in a row */
};

struct run_clock {
	/* These may be set before the run starts. */
	enum retry retry;
	struct tries tries;
	bool is_loose; /* the run need not repeat, so a turn may end wherever that is cheap */

	enum clock_kind kind;
	const struct engine *engine;
	enum ibudget_engine counting; /* for instructions */
	bool has_counter; /* for that */
	enum ibudget_branch_event event;
};

/* @is_debugged says that a debugger shows counts. Returns false, with an error, if that cannot be. */
bool clock_pick(struct run_clock *clock, const struct target *target, const struct schedule *setup,
		bool is_debugged);
/* Does it count instructions with a counter that has no exact model? */
static inline bool clock_is_rough(const struct run_clock *clock)
{
	return clock->has_counter && clock->engine->is_rough;
}

/* With no limit. */
struct ibudget_request clock_request(const struct run_clock *clock, const struct target *target);
/* Each has @request count up to the thread's @total. The turn has @length in all. */
void clock_count_instructions(const struct run_clock *clock, uint64_t length, uint64_t total,
			      struct ibudget_request *request);
void clock_count_branches(const struct run_clock *clock, uint64_t total,
			  struct ibudget_request *request);
/* Sets the margins. With @may_retry a rare overshoot costs only time, so they can be narrow. */
void clock_set_margins(const struct run_clock *clock, bool may_retry,
		       struct ibudget_request *request);
/* Is there any use in another try, after an overshoot? */
bool clock_can_widen(const struct run_clock *clock, const struct target_spec *spec);
/* For that try. The overshoot was at @line of @plan, or with 0 in a turn of a policy's. */
struct tries clock_next_try(const struct run_clock *clock, const struct schedule *plan,
			    unsigned int line);

#endif
