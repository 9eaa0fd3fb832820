/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What was decided in one run of a search.
 *
 * A thread runs until a *switch point*: a place where another might run instead. That is named by its
 * thread's own path ("the 3rd at this site"), not by a count, which drifts between schedules. So a
 * run can be edited and tried again.
 */
#ifndef IBUDGET_SEARCH_DECISIONS_H
#define IBUDGET_SEARCH_DECISIONS_H

#include "format/schedule.h"

#define MAX_SLICES 100000
#define MAX_WATCHED 64

enum switch_kind {
	SWITCH_NONE,
	SWITCH_BLOCK,
	SWITCH_EXIT,
	SWITCH_TIMEOUT, /* no run at all: the thread's wait is ended */
	SWITCH_YIELD,
	SWITCH_SPIN,
	/* Leaving a thread at one of these is a preemption. */
	SWITCH_SITE,
	SWITCH_WAKE,
	SWITCH_EXIT_GROUP,
	SWITCH_STEP, /* in front of an instruction that --in names */
	SWITCH_COUNT,
};

struct switch_point {
	enum switch_kind kind;
	uint64_t pc;
	uint64_t ordinal; /* among the thread's of this kind and site; for SWITCH_COUNT its count */
};

struct interrupt {
	int number; /* of a signal, or 0 for none */
	bool is_outside; /* else a timer expires */
};

/* What a thread does between two switches. */
struct slice {
	unsigned int thread;
	struct switch_point end;
	uint64_t count; /* that it adds to the thread's */
	size_t lines; /* that the run has by its end */
	struct interrupt signal; /* that the policy sends at its end */
};

/* Whatever follows the last slice is as after a schedule's last line. */
struct decisions {
	size_t count;
	struct slice at[MAX_SLICES];
};

/* The sites at which threads stop. Decisions are valid only with the same. */
struct watch {
	unsigned int count;
	unsigned int max_hits; /* at one site, after which a thread passes it for a while */
	uint64_t pcs[MAX_WATCHED];
	bool is_stepped; /* with no counter: threads count their instructions while the run is short */
	bool is_for_signals; /* so a thread that is alone stops there too, once one can be sent */
	uint64_t max_steps; /* each thread stops at so many instructions of those that --in names */
};

/* -1 if @pc is not watched. */
int watch_index(const struct watch *watch, uint64_t pc);

/* @thread has run @count more, up to @point, and the run has @lines. There must be room for a slice. */
void decisions_add(struct decisions *decisions, unsigned int thread, struct switch_point point,
		   uint64_t count, size_t lines);
/* Its slices, for a policy to use up. */
GArray *decisions_copy(const struct decisions *decisions);
bool decisions_preempts_at(const struct decisions *decisions, size_t index);
size_t decisions_signals(const struct decisions *decisions);
size_t decisions_timeouts(const struct decisions *decisions);
size_t decisions_preemptions(const struct decisions *decisions);

#endif
