/* SPDX-License-Identifier: GPL-2.0 */
/*
 * With no count of instructions, it takes several lines to say how far a thread has come. Its *trail*
 * is the shortest such list, from where it last took over from another. It grows with each event.
 */
#ifndef IBUDGET_SCHED_TRAIL_H
#define IBUDGET_SCHED_TRAIL_H

#include "model/model.h"

struct leg;

/* Zero is one that has not begun. */
struct trail {
	const struct thread *thread;
	bool is_lost; /* no lines would bring the thread to where it is */
	struct leg *last; /* NULL at the start */
	struct leg *call; /* the latest that ends behind a call, or NULL for the start */
	uint64_t branches; /* the thread's there */
	uint64_t first_calls;
	GArray *watches; /* the stop points that it has had since some leg */
	/* As of the latest event: */
	struct ibudget_event seen;
	uint64_t moves;
};

void trail_begin(struct trail *trail, const struct thread *thread);
void trail_free(struct trail *trail);
/* The thread has been let go with @request, and all is quiet again. */
void trail_follow(struct trail *trail, const struct model *model,
		  const struct ibudget_request *request);
/* For one that is lost: since its last call, the thread is here in this @state for the first time. */
void trail_find(struct trail *trail, const char *state, struct landmark landmark);
/* Its lines, each with a pc in place of a name; or those up to where it was lost. They borrow from it. */
GArray *trail_lines(const struct trail *trail);

#endif
