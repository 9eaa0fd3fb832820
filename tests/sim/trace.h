/* SPDX-License-Identifier: GPL-2.0 */
/* What the simulated machine has done, in its own words: the oracle of these tests. */
#ifndef IBUDGET_SIM_TRACE_H
#define IBUDGET_SIM_TRACE_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

enum trace_kind {
	TRACE_RUN, /* @value instructions in a row */
	TRACE_NOTE, /* @value is the thread's register */
	TRACE_READING, /* @value is what the tool has said that a clock shows */
	TRACE_TIMEOUT, /* @value is the deadline */
};

struct trace_entry {
	enum trace_kind kind;
	unsigned int thread;
	int64_t value;
	int64_t time; /* by the machine's own clock, in front of the entry */
	int64_t earliest; /* of the deadlines that were pending then, or NEVER */
	unsigned int runnable; /* a bit for each thread that could run then */
	uint64_t instructions; /* of all threads, in front of the entry */
	uint64_t since; /* TRACE_TIMEOUT: those in front of the wait */
	/* TRACE_READING, from the start of its clock: */
	int64_t elapsed;
	int64_t unit; /* to which that is rounded down */
	int64_t promise; /* the least that the thread's latest timer allows */
	bool is_cut; /* TRACE_RUN: its thread could go on, and has not yielded */
};

#define NEVER INT64_MAX

/* NOLINTBEGIN(bugprone-macro-parentheses): @entry is declared here */
#define trace_for_each(entry, trace)                                                               \
	for (const struct trace_entry *entry = (struct trace_entry *)(trace)->data;                \
	     entry < (struct trace_entry *)(trace)->data + (trace)->len; entry++)
/* NOLINTEND(bugprone-macro-parentheses) */

/* "T1:4 T2:17 T2=1 T3!": runs, notes and readings, and timeouts. The caller frees it. */
char *trace_text(const GArray *trace);
/* "3 2": the thread of each entry of @kind. The caller frees it. */
char *trace_threads(const GArray *trace, enum trace_kind kind);
unsigned int trace_count(const GArray *trace, enum trace_kind kind);
/* How often a thread that could go on was followed by another. */
unsigned int trace_preemptions(const GArray *trace);

#endif
