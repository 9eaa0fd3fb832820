/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Advancing a thread where no count of instructions says how far it has come. It is always left at a
 * place that its trail leads to. Nothing but time can end a spin that makes no call and no branch that
 * is counted, so the lookout stops a thread now and then to *look*: it steps a few laps.
 */
#ifndef IBUDGET_SCHED_LOOKOUT_H
#define IBUDGET_SCHED_LOOKOUT_H

#include "base/points.h"
#include "sched/scheduler.h"
#include "sched/trail.h"

enum sighting {
	SEEN_NOTHING,
	SEEN_STILL_SPIN, /* each lap leaves all as it was */
	SEEN_COUNTING_SPIN,
	/* These leave the trail lost. */
	SEEN_LONG_LOOP, /* which another try at the run can stop early */
	SEEN_ENDLESS_WORK,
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
	uint64_t haunt; /* a pc in a spin that counts, where a thread is best awaited; or 0 */
	unsigned int misses; /* there */
	struct ibudget_point points[FULL_SPEED_POINTS]; /* of the latest request */
};

/* As scheduler_advance(), for the trail's thread. */
void lookout_advance(struct lookout *lookout, const struct ibudget_request *request,
		     struct terms terms);
void lookout_free(struct lookout *lookout);

#endif
