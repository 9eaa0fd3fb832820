/* SPDX-License-Identifier: GPL-2.0 */
/* Carries out turns, checks them against their landmarks, and keeps their history. */
#ifndef IBUDGET_CLI_RUNNER_H
#define IBUDGET_CLI_RUNNER_H

#include "scheduler.h"
#include "until.h"

/* Where a TURN_AT_MOST ends although its thread could go on. */
enum {
	END_AFTER_WAKE = 1 << 0, /* or after creating a thread */
	END_AFTER_YIELD = 1 << 1,
	END_WHEN_DUE = 1 << 2, /* at a call, once a deadline has passed */
	END_BEFORE_EXIT_GROUP = 1 << 3, /* unless the turn begins there */
	END_AT_POINT = 1 << 4, /* of the observer's */
};

enum turn_result {
	TURN_DONE,
	TURN_PAUSED, /* at @pause, or by scheduler_pause() */
	TURN_DIVERGED, /* the scheduler's @problem says how */
	TURN_GOES_ON, /* never returned */
};

/* A count of one thread, or with @thread 0 of the whole run. */
struct moment {
	unsigned int thread;
	uint64_t count;
};

#define MOMENT_NEVER ((struct moment){ 0, IBUDGET_UNLIMITED })

/* Adds stop points or logging to each advance of a turn, and sees what comes of it. */
struct observer {
	void (*shape)(struct observer *observer, struct thread *thread,
		      struct ibudget_request *request);
	void (*update)(struct observer *observer, struct thread *thread);
};

/* Start with the first four set, and the rest zeroed. */
struct runner {
	struct scheduler *scheduler;
	struct schedule *history; /* gets each turn as it ran, with a landmark; may be NULL */
	const char *source; /* the file that turns with a line number come from */
	struct moment pause;
	struct observer *observer; /* may be set between turns that have no location */

	uint64_t turns; /* run lines, or what would be if they were saved */
	uint64_t landmarks; /* that were checked and found */
	uint64_t other_registers; /* how many of those had another hash */
	uint64_t last_run; /* the thread whose line the next turn may add to, or 0 */

	/* The turn in progress, if @thread is not NULL. */
	struct turn turn;
	struct thread *thread;
	uint64_t first_count;
	uint64_t first_error;
	uint64_t first_wake_ups;
	struct until *until;
	bool has_yielded;
	bool in_window;
};

/* If not, this sets the problem and changes nothing else. */
bool runner_can_run(struct runner *r, const struct turn *turn);
/* Drops what is left of a paused turn. The turn's strings must last until it is over. */
enum turn_result runner_run(struct runner *r, const struct turn *turn);
/* After TURN_PAUSED: the rest of that turn. */
enum turn_result runner_resume(struct runner *r);
/* Ends a paused turn where it is. */
void runner_drop(struct runner *r);
bool runner_is_at_pause(const struct runner *r);
/*
 * Saves the history with the turn in progress, and if @signalled a line that lets that thread take
 * its signal. Returns NULL, or an allocated error.
 */
char *runner_save(struct runner *r, const char *path, bool signalled);

/* For the runner's own files. */

static inline uint64_t runner_ran(const struct runner *r)
{
	return r->thread->event.instructions - r->first_count;
}

/* How far the count of this turn may be off. */
static inline uint64_t runner_error(const struct runner *r)
{
	return r->thread->event.error - r->first_error;
}

#endif
