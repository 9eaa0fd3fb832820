/* SPDX-License-Identifier: GPL-2.0 */
/* Why a failure's preemptions matter, as far as more runs can show that. */
#ifndef IBUDGET_SEARCH_EXPLAIN_EXPLANATION_H
#define IBUDGET_SEARCH_EXPLAIN_EXPLANATION_H

#include <jansson.h>

#include "search/search.h"

/* Gives "window" and "accesses" to a few preempted ones of @turns, in at most @seconds. */
void explanation_add(json_t *turns, struct search *search, const struct outcome *failure,
		     double seconds);

#endif
