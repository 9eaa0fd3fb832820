/* SPDX-License-Identifier: GPL-2.0 */
/* Rehearsing many plans from the portfolio, to take the one that promises the newest run. */
#ifndef IBUDGET_PLAN_AUDITION_H
#define IBUDGET_PLAN_AUDITION_H

#include "plan/plan.h"
#include "plan/traits.h"

#define MAX_READINGS 8

/*
 * Fills in @plan, whose stage has a post. There is at least one reading. @effort is in deeds, and @use
 * is as in an appraisal.
 */
void audition(struct plan *plan, struct reading *const *readings, unsigned int count,
	      uint64_t effort, unsigned int use, uint64_t *random);

#endif
