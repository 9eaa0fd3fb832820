/* SPDX-License-Identifier: GPL-2.0 */
/* Whole runs in this process, as the commands make them. These work on the real module too. */
#ifndef IBUDGET_SIM_DRIVE_H
#define IBUDGET_SIM_DRIVE_H

#include "sched/player.h"

#define NO_SEED UINT64_MAX

/* How a run has ended. */
struct result {
	int error; /* its code, or 0 */
	/* The error's message; or else the ending, and a line for each wait of a deadlock. */
	char text[1024];
	uint64_t landmarks, other_registers;
};

extern struct signals drive_signals;
/* For each recording. A simulated one has 0, for real ids. */
extern pid_t drive_first_pid;
/* For each run. */
extern enum clock_kind drive_clock;

/* Once. It silences the tool's news, and has Jansson allocate as in the tool. */
void drive_prepare(void);
struct result drive_record(char **program, const char *path, uint64_t seed, uint64_t quantum);
struct result drive_replay(const char *path);
/* Closes a player that has played, and frees its error. */
struct result drive_finish(struct player *player);
/* Writes a schedule by hand: the @command, and then @lines. */
void drive_write(const char *path, const char *command, const char *lines);

#endif
