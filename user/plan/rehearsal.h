/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Trying a plan on the story of an earlier run, with no program. Each thread is taken to do what it did
 * then, whatever it sees. That is only a guess, and decides nothing but which plan gets a real run.
 */
#ifndef IBUDGET_PLAN_REHEARSAL_H
#define IBUDGET_PLAN_REHEARSAL_H

#include "plan/contest.h"
#include "plan/traits.h"

struct rehearsal;

struct candidate {
	const struct plan_kind *kind;
	const struct precedent *precedent;
	uint64_t seed;
};

/* Both must outlast it. */
struct rehearsal *rehearsal_new(struct reading *reading, const struct stage *stage);
void rehearsal_free(struct rehearsal *rehearsal);
const struct precedent *rehearsal_precedent(const struct rehearsal *rehearsal);
/* @use is as in an appraisal. */
struct appraisal rehearse(struct rehearsal *rehearsal, const struct candidate *candidate,
			  unsigned int use);

#endif
