/* SPDX-License-Identifier: GPL-2.0 */
/* Taking preemptions out of a failing run for as long as it fails in the same way. */
#ifndef IBUDGET_SEARCH_REDUCE_H
#define IBUDGET_SEARCH_REDUCE_H

#include "search/finding.h"

/*
 * @failed has the run that @finding was made from. This replaces the finding as the run shrinks,
 * and returns the worker that has the smallest, output and all. It tries for at most @seconds.
 */
struct worker *reduce(struct finding *finding, struct worker *failed, double seconds);

#endif
