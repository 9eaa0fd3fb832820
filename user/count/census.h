/* SPDX-License-Identifier: GPL-2.0 */
/* Counting every thread and process of one run, each from its start to its end. */
#ifndef IBUDGET_COUNT_CENSUS_H
#define IBUDGET_COUNT_CENSUS_H

#include "target/trust.h"

#define CENSUS_TICK_MS 200

struct census {
	struct target target;
	bool leaves_orphans; /* may be set: do not wait long for children that outlive the program */
	unsigned int nr_cancelled; /* once it is stopping, those that have been dealt with */
	double orphaned_at;
	bool stopping;
	bool killing;
	bool interrupted; /* by a signal, with no program to pass it on to */
	bool exact;
	bool bounded; /* the sum of the counts is off by at most @error */
	uint64_t error;
	struct trust trust;
};

enum census_news {
	CENSUS_EVENT,
	CENSUS_TICK, /* nothing has happened for CENSUS_TICK_MS */
	CENSUS_OVER, /* or the run has an error */
};

/* Close its target whatever this returns. */
bool census_open(struct census *census, const struct target_spec *spec, struct signals *signals,
		 GError **error);
/* Launches or attaches. Nothing is counted until a thread's first hold, which a sleeper may not have. */
bool census_start(struct census *census);
enum census_news census_wait(struct census *census, struct ibudget_event *event);
/*
 * Each event is due here. Warns of whatever makes the counts inexact, and returns as tree_apply()
 * does. A thread that is held is the caller's to resume.
 */
const struct thread *census_apply(struct census *census, const struct ibudget_event *event);
void census_resume(struct census *census, const struct thread *thread,
		   struct ibudget_request request);
/* Events go on until each thread has had its last. */
void census_kill(struct census *census);
/* Lets go, and returns the program's exit status once it has ended. Does nothing after an error. */
int census_finish(struct census *census);

#endif
