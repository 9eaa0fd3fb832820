/* SPDX-License-Identifier: GPL-2.0 */
/* Playing a plan. */
#ifndef IBUDGET_SEARCH_POLICY_PRIORITY_H
#define IBUDGET_SEARCH_POLICY_PRIORITY_H

#include "plan/plan.h"
#include "search/situation.h"

struct setting setting_of(enum method method, const struct measure *plain);
/* Fills in @watch. */
struct search_policy *policy_of_plan(const struct plan *plan, const struct measure *plain,
				     bool is_profiled, struct watch *watch);

#endif
