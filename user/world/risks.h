/* SPDX-License-Identifier: GPL-2.0 */
/* What a schedule does not decide, and what is known to differ from its recording. */
#ifndef IBUDGET_WORLD_RISKS_H
#define IBUDGET_WORLD_RISKS_H

#include "proc/tree.h"

enum risk {
	RISK_INPUT,
	RISK_TIME,
	RISK_SIGNAL,
	RISK_OVERSHOT,
	RISK_CODE,
	RISK_ADDRESSES,
	RISK_FILE,
	RISK_IDS,
	RISK_CPU,
	RISK_LOOP,
	NR_RISKS,
};

struct risks {
	const struct tree *tree;
	bool are_ignored; /* in a run that was attached to, which cannot be replayed anyway */
	char *of[NR_RISKS]; /* the warning for the first of each kind */
	const char *first;
	uint64_t uncertain_from; /* the instruction of that */
	char *difference; /* the first that the run has met, or NULL */
};

/* Warns, unless it has of this kind. The words follow "Tn". */
__printf(4, 5) void risks_add(struct risks *risks, enum risk kind, const struct thread *thread,
			      const char *format, ...);
/* Something is not as in the recording. It is told only if the run diverges. */
__printf(2, 3) void risks_note_difference(struct risks *risks, const char *format, ...);
/* @thread is in a program that has not been looked at. */
void risks_note_program(struct risks *risks, const struct thread *thread, bool is_randomised);
void risks_free(struct risks *risks);

#endif
