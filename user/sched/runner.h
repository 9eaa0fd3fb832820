/* SPDX-License-Identifier: GPL-2.0 */
/* Carries out turns, wherever they come from, and keeps their history. */
#ifndef IBUDGET_SCHED_RUNNER_H
#define IBUDGET_SCHED_RUNNER_H

#include "sched/divergence.h"
#include "sched/open_turn.h"

enum turn_result {
	TURN_DONE,
	TURN_PAUSED, /* at @pause, or by scheduler_pause() */
	TURN_FAILED, /* the run's error says how */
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
	void (*prepare)(void *context, const struct thread *thread,
			struct ibudget_request *request);
	void (*update)(void *context, const struct thread *thread);
	void *context;
};

/* Start with the first four set, and the rest zeroed. */
struct runner {
	struct scheduler *scheduler;
	struct divergence divergence;
	struct moment pause;
	struct open_turn open; /* of which only the lookout's scheduler */
	struct schedule *history; /* may be set: gets each turn as it ran, with a landmark */
	bool skips_names; /* may be set: with a pc in place of that */
	const struct observer *observer; /* may be set between turns that have no location */

	uint64_t turns; /* stretches of one thread with no line of another kind in them */
	GArray *traps; /* may be set: gets the number of those of each turn that takes any */
	uint64_t traps_seen;
	bool has_traps; /* the latest turn */
	uint64_t landmarks; /* that were checked and found */
	uint64_t other_registers; /* how many of those had another hash */
	uint64_t last_run; /* the thread whose line the next turn may add to, or 0 */
	size_t trail_line; /* where the lines of the lookout's trail begin in the history */
	bool wants_retry; /* another try may not have the run's error */

	struct position position; /* the turn in progress, if this has a thread */
};

/* Could the run be made again just now, if a thread were stopped too late? */
bool runner_may_retry(const struct runner *r);
/* With no limit, and the margins that are safe just now. */
struct ibudget_request runner_request(const struct runner *r);
/* If not, this sets the error and changes nothing else. */
bool runner_can_run(const struct runner *r, const struct turn *turn);
/* Drops what is left of a paused turn. The turn's strings must last until it is over. */
enum turn_result runner_run(struct runner *r, const struct turn *turn);
/* After TURN_PAUSED: the rest of that turn. */
enum turn_result runner_resume(struct runner *r);
/* Ends a paused turn where it is. */
void runner_drop(struct runner *r);
/* Does that, with no entry in the history, and frees what it has. */
void runner_close(struct runner *r);
bool runner_is_at_pause(const struct runner *r);
/* Saves the history with the turn in progress, and if @signalled a line that lets that thread take its signal. */
bool runner_save(struct runner *r, const char *path, bool signalled, GError **error);

#endif
