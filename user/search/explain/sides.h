/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The two sides of the race at a pivot: what its thread does to memory on each side of the preemption,
 * and what others do to the same bytes in between. One run finds them, and another describes them.
 */
#ifndef IBUDGET_SEARCH_EXPLAIN_SIDES_H
#define IBUDGET_SEARCH_EXPLAIN_SIDES_H

#include "search/explain/window.h"

/* A list of up to four accesses, in the order of the run. */
json_t *sides_find(const struct pivot *pivot, const struct window *window);

#endif
