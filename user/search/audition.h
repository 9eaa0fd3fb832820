/* SPDX-License-Identifier: GPL-2.0 */
/* Rehearsing many plans from the portfolio, to take the one that promises the newest run. */
#ifndef IBUDGET_SEARCH_AUDITION_H
#define IBUDGET_SEARCH_AUDITION_H

#include "search/plan.h"
#include "search/traits.h"

#define MAX_READINGS 8

/*
 * Fills in @plan, whose stage has a post. There is at least one reading. @effort is in deeds, and @use
 * is as in an appraisal.
 */
void audition(struct plan *plan, struct reading *const *readings, unsigned int count,
	      uint64_t effort, unsigned int use, uint64_t *random);

#endif
