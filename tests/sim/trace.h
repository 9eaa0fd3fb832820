/* SPDX-License-Identifier: GPL-2.0 */
/* What the simulated machine has done, in its own words: the oracle of these tests. */
#ifndef IBUDGET_SIM_TRACE_H
#define IBUDGET_SIM_TRACE_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

enum entry_kind {
	ENTRY_RUN, /* @value instructions in a row */
	ENTRY_NOTE, /* @value is the thread's register */
	ENTRY_READING, /* @value is what the tool has said that the monotonic clock shows */
	ENTRY_TIMEOUT, /* @value is the deadline */
};

struct entry {
	enum entry_kind kind;
	unsigned int thread;
	int64_t value;
	int64_t time; /* by the machine's own clock, in front of the entry */
	int64_t earliest; /* of the deadlines that were pending then, or NEVER */
	unsigned int runnable; /* a bit for each thread that could run then */
	bool is_cut; /* ENTRY_RUN: its thread could go on, and has not yielded */
};

#define NEVER INT64_MAX

/* NOLINTBEGIN(bugprone-macro-parentheses): @entry is declared here */
#define trace_for_each(entry, trace)                                                               \
	for (const struct entry *entry = (struct entry *)(trace)->data;                            \
	     entry < (struct entry *)(trace)->data + (trace)->len; entry++)
/* NOLINTEND(bugprone-macro-parentheses) */

/* "T1:4 T2:17 T2=1 T3!": runs, notes and readings, and timeouts. The caller frees it. */
char *trace_text(const GArray *trace);
/* "3 2": the thread of each entry of @kind. The caller frees it. */
char *trace_threads(const GArray *trace, enum entry_kind kind);
unsigned int trace_count(const GArray *trace, enum entry_kind kind);
/* How often a thread that could go on was followed by another. */
unsigned int trace_preemptions(const GArray *trace);

#endif
