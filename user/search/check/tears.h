/* SPDX-License-Identifier: GPL-2.0 */
/*
 * An optimiser may make one instruction of the load and the store that raced. No schedule can split
 * that, but two CPUs can. If its data changes while a thread is held in front of it, nothing orders it
 * with that store, and the race is still there.
 */
#ifndef IBUDGET_SEARCH_CHECK_TEARS_H
#define IBUDGET_SEARCH_CHECK_TEARS_H

#include "search/check/leads.h"

/* For one run. Start with the first set, and the rest zeroed. */
struct tears {
	struct leads *leads; /* are marked */
	GArray *held; /* by thread */
};

/* These are a tour's visit and resume. */
void tears_hold(void *tears, struct symbol_cache *cache, const struct thread *thread);
void tears_resume(void *tears, struct symbol_cache *cache, const struct thread *thread);

#endif
