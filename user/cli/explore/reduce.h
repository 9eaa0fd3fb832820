/* SPDX-License-Identifier: GPL-2.0 */
/* Taking preemptions out of a failing run for as long as it fails in the same way. */
#ifndef IBUDGET_CLI_REDUCE_H
#define IBUDGET_CLI_REDUCE_H

#include "search.h"

/* @best has the failing run, and is left with the smallest, output and all. */
void reduce(const struct search *search, struct worker *best);

#endif
