/* SPDX-License-Identifier: GPL-2.0 */
/* Recording a run under a seeded policy. The file has the turns so far from the first second on. */
#ifndef IBUDGET_SCHED_RECORDER_H
#define IBUDGET_SCHED_RECORDER_H

#include "sched/player.h"

struct recorder {
	struct player *player;
	struct schedule schedule;
	const char *path;
	uint64_t max_input; /* bytes; with 0 no inputs are kept */
	double next_save;
	int heeded; /* the latest signal that asks a program to end, if it has a handler for that */
	bool is_cut;
};

/*
 * Starts the open @player, and plays it to the end. With no @has_seed, random bytes come from a new
 * key. Returns false after a fatal error. Free the schedule once the player is closed.
 */
bool recorder_run(struct recorder *recorder, uint64_t seed, bool has_seed, uint64_t quantum);

#endif
