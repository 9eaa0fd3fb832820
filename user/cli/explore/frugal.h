/* SPDX-License-Identifier: GPL-2.0 */
/* Deciding a run with a given few preemptions. Each choice that costs none is made at random. */
#ifndef IBUDGET_CLI_FRUGAL_H
#define IBUDGET_CLI_FRUGAL_H

#include "trial.h"

/* The first thread that makes a stop of the same kind, ordinal and site is preempted there. */
struct aims {
	size_t count;
	struct stop at[FULL_SPEED_POINTS];
};

/* Fills in @watch. */
struct chooser *frugal_create(uint64_t seed, const struct aims *aims, struct watch *watch);

#endif
