/* SPDX-License-Identifier: GPL-2.0 */
/* Code whose length can be read off, in a file for each architecture. */
#ifndef SELFTEST_WORKLOADS_H
#define SELFTEST_WORKLOADS_H

struct length {
	long instructions;
	long branches; /* those that the architecture's event counts */
};

struct workload {
	const char *name;
	void (*code)(void);
	struct length lap; /* without the handlers that tally themselves */
};

/* The table ends with a NULL name. */
extern const struct workload workloads[];
/* What run_counted() adds to the laps, and what a run of tally_handler() does. */
extern const struct length frame_length, handler_length;
extern long tallied_signals;

/* Starts the counter, lets SIGALRM in, runs the laps, and undoes the first two. */
void run_counted(int fd, void (*code)(void), long laps);
void run_laps(void (*code)(void), long laps);

/* Handlers of signals. That of SIGTRAP is one of the other two. */
void tally_handler(void);
void skip_handler(void);
void trap_handler(void);
void restorer(void);

#endif
