/* SPDX-License-Identifier: GPL-2.0 */
/*
 * One schedule of an exhaustive search. At each switch point a run has a default, and *alternatives*. One
 * is *paid* if it counts towards the bound: a preemption, an early timeout or a signal. A *path* says
 * which alternatives a run takes, and the run counts those that it passes behind the last of them.
 */
#ifndef IBUDGET_SEARCH_POLICY_PATH_H
#define IBUDGET_SEARCH_POLICY_PATH_H

#include "search/situation.h"

enum price {
	PRICE_FREE,
	PRICE_PAID,
	NR_PRICES,
};

struct deviation {
	enum price price;
	uint64_t index; /* among those of that price since the deviation before */
};

/* Each alternative has a *mark*: a hash of all that the run has done up to it. */
struct alternatives {
	uint64_t count, sum_of_marks;
};

struct passage {
	struct alternatives passed[NR_PRICES];
	uint64_t mark; /* of the last deviation; 0 if the run never came to that */
	unsigned int most_offers; /* of signals, at one point */
	bool has_guessed; /* a thread gave way that was not proven to spin */
};

/* Takes @path over, and fills in @passage. Of the paid alternatives it may take @budget. */
struct search_policy *policy_path(GArray *path, uint64_t budget, struct passage *passage);

#endif
