/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Advancing a thread where no count of instructions says how far it has come. It is always left at a
 * place that its trail leads to. Nothing but time can end a spin that makes no call and no branch that
 * is counted, so the lookout stops a thread now and then to *look*: it steps a few laps.
 */
#ifndef IBUDGET_SCHED_LOOKOUT_H
#define IBUDGET_SCHED_LOOKOUT_H

#include "sched/scheduler.h"
#include "sched/trail.h"

enum sighting {
	SEEN_NOTHING,
	SEEN_STILL_SPIN, /* each lap leaves all as it was */
	SEEN_COUNTING_SPIN,
	SEEN_ENDLESS_WORK, /* so the trail is lost */
};

/* What an advance is given besides its request. */
struct terms {
	bool may_decide;
	struct leeway leeway;
	uint64_t due; /* the count at which the turn is to end */
};

/* Start with the first set, and the rest zeroed. */
struct lookout {
	struct scheduler *scheduler;
	uint64_t most_busy; /* may be set: what @busy may come to */

	struct trail trail;
	enum sighting sighting; /* of the latest advance */
	bool has_overshot; /* in that */
	uint64_t busy; /* with no counter: real nanoseconds of whole slices, in all */
	GArray *threads; /* by number */
	struct ibudget_point
		haunt; /* in a spin that counts, where it is cheaper to wait for a thread */
	unsigned int misses; /* there */
};

/* As scheduler_advance(), for the trail's thread. */
void lookout_advance(struct lookout *lookout, const struct ibudget_request *request,
		     struct terms terms);
void lookout_free(struct lookout *lookout);

#endif
