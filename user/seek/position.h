/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The position in a thread's run at which a turn ends, and the interface of the *seekers* that take
 * the thread there. Each kind of line has a seeker of its own.
 */
#ifndef IBUDGET_SEEK_POSITION_H
#define IBUDGET_SEEK_POSITION_H

#include "seek/arrivals.h"
#include "seek/run_clock.h"
#include "seek/sample.h"

/* What a seeker makes of where its thread is. From PROGRESS_LATE on, the turn cannot be met. */
enum progress {
	PROGRESS_ON_THE_WAY,
	PROGRESS_ARRIVED,
	PROGRESS_AT_LANDMARK, /* arrived, and that has been checked */
	PROGRESS_SHORT, /* it has blocked or exited, and only the outside world could let it go on */
	PROGRESS_LATE,
	PROGRESS_ELSEWHERE, /* the count is right, and the place is not */
	PROGRESS_NOWHERE, /* the location is not to be found */
	PROGRESS_PAST_WINDOW,
	PROGRESS_AMBIGUOUS,
	PROGRESS_NOT_IN_WINDOW,
};

struct laps_seen {
	struct sample earlier, latest; /* at the last two arrivals */
	uint64_t count, instructions; /* of those; and the thread's at the latest */
	uint64_t repeats; /* in a row, that have changed nothing */
	struct ibudget_registers registers; /* to go on with */
	struct ibudget_registers given; /* in the latest request */
};

struct position {
	struct turn turn;
	const struct thread *thread;
	const struct run_clock *clock;
	struct tree *tree;
	struct symbol_cache *symbols;
	bool is_rough; /* the run's counter has no exact model */
	bool has_moved; /* the thread has been let go in this turn */
	struct {
		uint64_t instructions, branches, calls, error, count, moves;
	} first; /* the thread's, at the start of the turn */
	/* For seekers: */
	struct arrivals *arrivals; /* or NULL. The runner keeps it up to date, and ends it. */
	bool in_window;
	struct ibudget_point stop; /* of a turn with a state, once that is known */
	struct laps_seen *seen; /* there; or NULL. The runner frees it. */
};

struct seeker {
	/* Before the first advance, and after each. */
	enum progress (*check)(struct position *position);
	/* Says how far the next advance goes. It comes with no limit. May be NULL. */
	void (*prepare)(struct position *position, struct ibudget_request *request);
};

extern const struct seeker seek_count, seek_window, seek_branches, seek_calls, seek_location,
	seek_state, seek_exit;

struct position position_at_start(const struct turn *turn, const struct thread *thread,
				  const struct run_clock *clock, struct target *target);
/* How far the thread has come: in the turn's own unit, or else in the best that the clock has. */
uint64_t position_counted(const struct position *position);
bool position_is_by_calls(const struct position *position);
/* For a thread that is PROGRESS_LATE: could a late interrupt be the cause? */
bool position_may_be_overshot(const struct position *position);
/* What a seeker makes of a thread that has come to the end of its turn. */
enum progress position_check_landmark(const struct position *position);

/* For a turn with a count: is seek_window its seeker, just now? */
bool seek_window_applies(const struct position *position);

/* What a seeker makes of a thread that is still in front of that end. */
static inline enum progress position_on_the_way(const struct position *position)
{
	return position->thread->state == THREAD_RUNNABLE ? PROGRESS_ON_THE_WAY : PROGRESS_SHORT;
}

static inline uint64_t position_ran(const struct position *position)
{
	return position->thread->event.instructions - position->first.instructions;
}

/* How far the count of this turn may be off. */
static inline uint64_t position_error(const struct position *position)
{
	return position->thread->event.error - position->first.error;
}

#endif
