/* SPDX-License-Identifier: GPL-2.0 */
/* A budget's way from the start of its count to its stop: after so many instructions, or at a position. */
#ifndef IBUDGET_BUDGET_COURSE_H
#define IBUDGET_BUDGET_COURSE_H

#include "base/ledger.h"
#include "budget/stop_position.h"
#include "target/trust.h"

/* Start with all but the first four zeroed. */
struct course {
	uint64_t count; /* of instructions, or IBUDGET_UNLIMITED while that is not known */
	const struct stop_position *goal; /* which decides the count; or NULL */
	struct ledger *ledger; /* or NULL */
	bool wants_position; /* of the stop */
	bool lacks_branches; /* some have not been counted */
	struct trust trust;
};

/* Due once the run is open. */
void course_begin(struct course *course, const struct target *target);
/* How to go on. @thread is NULL in front of an attached thread's first event. */
struct ibudget_request course_request(struct course *course, const struct target *target,
				      const struct thread *thread);
/* Takes each event of the thread once it counts. Returns true for a hold that is only on the way. */
bool course_goes_on(struct course *course, const struct target *target,
		    const struct thread *thread);

#endif
