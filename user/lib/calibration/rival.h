/* SPDX-License-Identifier: LGPL-2.1 */
/* A thread that fights a workload for a cache line, so that what the CPU has guessed is undone. */
#ifndef IBUDGET_LIB_CALIBRATION_RIVAL_H
#define IBUDGET_LIB_CALIBRATION_RIVAL_H

#include "lib/calibration/bare_thread.h"

struct rival {
	struct bare_thread thread;
	volatile int *word;
	volatile bool has_begun;
};

/* It writes next to the first word of @memory. With only one CPU, there is none. */
void rival_start(struct rival *rival, char *memory);
void rival_end(struct rival *rival);

#endif
