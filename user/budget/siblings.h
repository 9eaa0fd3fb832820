/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The other threads of a process in which one is on its way to a location. Any of them may load the
 * library that has it, or be the one to run its IFUNC's resolver.
 */
#ifndef IBUDGET_BUDGET_SIBLINGS_H
#define IBUDGET_BUDGET_SIBLINGS_H

#include "target/run_to.h"
#include "target/target.h"

/* Start with all but the first two zeroed. */
struct siblings {
	struct target *target;
	struct run_to *run_to;
	const struct thread *thread; /* the one on its way; NULL until it is seen */
	struct points watched;
	GArray *resolver_returns; /* by number, of those that are in an IFUNC's resolver */
	bool has_attached;
};

/* After each look at @thread. Returns true if it has held that for another. */
bool siblings_watch(struct siblings *siblings, const struct thread *thread);
/* Takes each event of any thread, and fails if a sibling has escaped. */
void siblings_check(const struct siblings *siblings, const struct ibudget_event *event);
/* Takes each hold of another thread. Returns true if it has let that go on. */
bool siblings_take(struct siblings *siblings, const struct thread *other);
/* Releases them. Harmless a second time. */
void siblings_end(struct siblings *siblings);
void siblings_free(struct siblings *siblings);

#endif
