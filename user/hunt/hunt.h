/* SPDX-License-Identifier: GPL-2.0 */
/* A whole hunt for data races. docs/design/races.md has the reasons. */
#ifndef IBUDGET_HUNT_HUNT_H
#define IBUDGET_HUNT_HUNT_H

#include "hunt/docket.h"
#include "hunt/witness.h"

struct hunt {
	/* Set by the caller. */
	struct search *search;
	const char *stem; /* of the witnesses' names */

	struct docket *docket;
	GArray *witnesses; /* all of which are saved */
	struct ending plain; /* of run 1 */
	unsigned int lost; /* meetings that no replay has come to */
	unsigned int spoilt; /* runs that have diverged */
	bool is_finished; /* else a bound or a signal has ended it */
	char *problem; /* why there is no verdict, or NULL */
};

/* The search has its subject and its bounds. Free the hunt, and with it the search, whatever this returns. */
bool hunt_run(struct hunt *hunt, struct signals *signals, GError **error);
void hunt_free(struct hunt *hunt);

#endif
