/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Which threads of a run are *inside*: in one of the functions of --in, or in something that those
 * have called. A call is followed by stop points at its start and its return, an inlined copy by steps.
 */
#ifndef IBUDGET_SEARCH_SCOPE_H
#define IBUDGET_SEARCH_SCOPE_H

#include "search/bounds.h"
#include "target/run_to.h"

/* A thread that has been stopped inside so often is outside from then on. */
#define MOST_STOPS_INSIDE 20000

/* Start with the first three set, and the rest zeroed. */
struct scope {
	const struct bounds *bounds; /* or NULL */
	const struct tree *tree;
	struct symbol_cache *symbols;

	GHashTable *images; /* by the first thread of a process */
	GArray *threads; /* by number */
	bool is_cut; /* by MOST_STOPS_INSIDE */
};

/* If not, each thread is inside all the time. */
static inline bool scope_is_narrow(const struct scope *scope)
{
	return scope->bounds && scope->bounds->nr_functions;
}

/* Due before a thread's turn, and after each advance. A function that cannot exist is the run's error. */
void scope_update(struct scope *scope, const struct thread *thread);
bool scope_has(struct scope *scope, const struct thread *thread);
/* Can only a step show whether it stays inside? */
bool scope_needs_step(struct scope *scope, const struct thread *thread);
/* Adds the places at which it may come in or leave. */
void scope_add_points(struct scope *scope, const struct thread *thread, struct points *points);
void scope_free(struct scope *scope);

#endif
