/* SPDX-License-Identifier: GPL-2.0 */
/* What a hunt for races knows, and which run it makes next. This is all plain data. */
#ifndef IBUDGET_HUNT_DOCKET_H
#define IBUDGET_HUNT_DOCKET_H

#include "race/pairs.h"
#include "search/decisions.h"

#define MAX_RACES 200

enum hold {
	HOLD_AT_RANDOM, /* at any spot that is watched */
	/* These are at the first spot alone. */
	HOLD_AT_ADDRESS, /* or at the arrival that was seen */
	HOLD_AT_ARRIVAL,
	HOLD_AT_ANY,
};

/* For one run. */
struct orders {
	uint64_t seed; /* of its turns; 0 for the plain schedule */
	bool surveys; /* it looks for pairs */
	bool is_whole; /* and steps every instruction, for as long as it may */
	enum hold hold;
	unsigned int pair, side; /* that the first spot is of, unless it holds at random */
	unsigned int nr_spots;
	unsigned int spots[MAX_WATCHED];
};

/* Of a pair. */
struct pair_lead {
	uint64_t seed; /* of the run that it was seen in */
	unsigned int tries;
	bool has_met;
};

struct docket {
	/* Set by the caller, with the rest zeroed. */
	uint64_t seed;
	bool is_short;
	bool is_endless;

	uint64_t runs;
	unsigned int surveys, quiet_surveys, holds;
	unsigned int nr_keys;
	uint64_t keys[MAX_RACES]; /* of the meetings that have been reported */
	struct pair_lead leads[MAX_PAIRS];
	struct pairs pairs;
};

/* Returns false if there is nothing left to do. */
bool docket_next(const struct docket *docket, struct orders *orders);
/* For a run that has been made. One that @was_cut_short by a race has not tried its pairs. */
void docket_charge(struct docket *docket, const struct orders *orders, bool was_cut_short);
/* Takes the pairs that the run has left, which began with the docket's. Returns whether they are news. */
bool docket_learn(struct docket *docket, const struct orders *orders, const struct pairs *pairs);
/* Threads have met at these two spots. */
void docket_close(struct docket *docket, unsigned int one, unsigned int other);
bool docket_has_met(const struct docket *docket, unsigned int one, unsigned int other);
bool docket_has_key(const struct docket *docket, uint64_t key);
/* How many pairs no run has been given to. */
unsigned int docket_untried(const struct docket *docket);

#endif
