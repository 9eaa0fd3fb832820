/* SPDX-License-Identifier: GPL-2.0 */
/*
 * One run under a schedule: its lines first, and then a policy's turns. Recording, replaying,
 * searching and debugging all go through this.
 */
#ifndef IBUDGET_SCHED_PLAYER_H
#define IBUDGET_SCHED_PLAYER_H

#include <jansson.h>

#include "sched/policy.h"
#include "sched/relay.h"
#include "sched/vigil.h"

/* Called at each event, and every @interval_ms while there is none. It may set the run's error. */
struct ticker {
	void (*tick)(void *context);
	void *context;
	int interval_ms;
};

struct player {
	struct target target;
	struct scheduler scheduler;
	struct runner runner;
	struct relay relay;
	/* These three may be set once it has started. */
	struct policy policy;
	struct vigil vigil;
	struct ticker ticker;

	const struct schedule *plan;
	size_t next_line;
	bool has_left_plan;
	bool has_hung;
	bool is_over; /* player_play() has come to an end, a deadlock or a hang */
	uint64_t shown; /* the second of the latest line of progress */
};

/* From here on the run's first error is in @error. Close it whatever this returns. */
bool player_open(struct player *player, const struct target_spec *spec, struct signals *signals,
		 GError **error);
/*
 * Launches the program, and returns with it held in front of its first instruction. @plan, from the
 * file @source, must outlast the player. Returns false after a fatal error.
 */
bool player_start(struct player *player, const struct schedule *plan, const char *source);
/* The same for @nr_threads that a debugger has armed, and that @host waits for. */
void player_join(struct player *player, const struct schedule *plan, const char *source,
		 enum model_mode mode, unsigned int nr_threads, struct scheduler_host host);

static inline bool player_has_lines(const struct player *player)
{
	return !player->has_left_plan && schedule_turn(player->plan, player->next_line);
}

/*
 * Gives the next turn, for runner_run(), and waits for the outside world if it must. Returns false
 * when the run is over, has an error, or is to pause.
 */
bool player_next(struct player *player, struct turn *turn);
/* Runs all the turns, and holds the end against the plan. Returns whether the run has no error. */
bool player_play(struct player *player);
/* The rest of the plan, and its end, no longer count. */
void player_leave_plan(struct player *player);

/* For a run that is over: the status of T1's process, a deadlock or a hang. */
struct ending player_ending(const struct player *player);
/* Sets the error unless that is what the plan expects. */
void player_check_ending(const struct player *player);
/* For such a run: an object for each thread of a deadlock or a hang, with its "text". */
json_t *player_waits(struct player *player);
bool player_is_exact(const struct player *player);
/* Has a thread not been stopped in time, in a run that can be made again? Then @next is for that. */
bool player_may_retry(const struct player *player, struct tries *next);

/*
 * What T1's process has left behind is released, unless it @kills. A program that has not ended, or
 * whose run has an error, is killed. Returns its exit status as a shell gives it, and frees all.
 */
int player_close(struct player *player, bool kills);

#endif
