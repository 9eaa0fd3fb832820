/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What a search has learnt from its runs, and the plan for the next. A plan depends only on the seed,
 * the run's number and the runs up to its *basis*, however many more are over by then.
 */
#ifndef IBUDGET_PLAN_PLANNER_H
#define IBUDGET_PLAN_PLANNER_H

#include "plan/plan.h"

struct planner;

struct planner *planner_new(struct setting setting);
/* For when run 1 has been measured. */
void planner_set(struct planner *planner, struct setting setting);
void planner_free(struct planner *planner);

/* These two are for a run whose basis is over. */
bool planner_profiles(const struct planner *planner, uint64_t run);
/* For each run from 2 on, in order. The plan lasts until the next. */
const struct plan *planner_plan(struct planner *planner, uint64_t run, uint64_t seed);
/* The last run that must be over before @run is planned. It may grow once run 1 is. */
uint64_t planner_basis(const struct planner *planner, uint64_t run);
/* The sites that the latest plan knew of. */
const struct race_sites *planner_sites(const struct planner *planner);
/* For each run, in order. */
void planner_learn(struct planner *planner, uint64_t run, const struct race_sites *sites,
		   const struct story *story);

#endif
