/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the counts of a run rest on, beyond what the module can tell: whether the counter has had a
 * part in them, and whether the program has *suspect* code, which that counts too many for.
 */
#ifndef IBUDGET_TARGET_TRUST_H
#define IBUDGET_TARGET_TRUST_H

#include "target/target.h"

/* Start with it zeroed. */
struct trust {
	GHashTable *
		clean; /* parts of files that have no suspect code; NULL unless that is looked for */
	const char *suspect; /* what has been found, to follow "has"; or NULL */
	bool is_counting; /* the latest request may be long enough for the counter */
	bool may_use_counter; /* any has been */
	bool has_used_counter;
	bool has_counted_suspect;
	bool has_warned;
};

/*
 * For each request to count. It may have threads held behind each call that maps code from then on.
 * @thread is NULL in front of an attached thread's first event.
 */
void trust_plan(struct trust *trust, const struct target *target, const struct thread *thread,
		struct ibudget_request *request);
/* For code that may have come with no hold: in an attached process, or by a thread that is let go. */
void trust_look(struct trust *trust, const struct thread *thread);
/* Takes each event of a thread that counts. Returns it with any error of suspect code added. */
struct ibudget_event trust_judge(struct trust *trust, const struct ibudget_event *event);
void trust_free(struct trust *trust);

/* Has threads held behind each call that maps code, before any of that runs. */
bool hold_behind_new_code(const struct target *target);

#endif
