/* SPDX-License-Identifier: GPL-2.0 */
/* The signals that a run may send at a place of its choice: a timer's before its time, or one from outside. */
#ifndef IBUDGET_SEARCH_INTERRUPTS_H
#define IBUDGET_SEARCH_INTERRUPTS_H

#include "model/model.h"
#include "search/bounds.h"
#include "search/decisions.h"

#define MAX_OFFERS 16

struct offer {
	struct interrupt signal;
	struct turn line; /* that sends it */
	uint64_t delay; /* by which it is early */
};

struct offers {
	unsigned int count;
	struct offer at[MAX_OFFERS];
};

/* Start with the first two set, and the rest zeroed. */
struct interrupts {
	const struct bounds *bounds; /* with NULL there are none */
	const struct model *model;

	bool is_open; /* the program has set a timer, or is ready for a signal from outside */
	uint64_t heard, sent; /* of those from outside */
	uint64_t awaited_since; /* the progress when one was first heard, or last sent */
	unsigned int nr_placed; /* by the policy */
	struct offer order; /* the policy's, for the thread that has just stopped; or zero */
};

/* Before and after each advance. The second returns whether the run has opened with it. */
void interrupts_prepare(struct interrupts *interrupts, const struct thread *thread,
			struct ibudget_request *request);
bool interrupts_update(struct interrupts *interrupts, const struct thread *thread);
/* For the plain run: notes in the tally what timers there are to try. */
void interrupts_note_timers(const struct interrupts *interrupts, const struct thread *thread,
			    uint64_t max_delay);
/* Those that @thread's process can be sent now, with at most that @delay. */
struct offers interrupts_offer(const struct interrupts *interrupts, const struct thread *thread,
			       uint64_t delay);

/*
 * A program may wait for a signal from outside, so one that no policy has placed comes in the end.
 * @progress is in instructions. This returns how many more the run may make until then.
 */
uint64_t interrupts_patience(struct interrupts *interrupts, uint64_t progress);
/* Gives the line for one of those, unless none is left that the program is ready for. */
bool interrupts_take_unsent(struct interrupts *interrupts, struct turn *line);
/* Is that how a program ends that has tidied up, and then gives way to a signal that it was sent? */
bool interrupts_explain(const struct interrupts *interrupts, struct ending ending);

#endif
