/* SPDX-License-Identifier: GPL-2.0 */
/* Saying how a run has left its schedule: the line, what was expected, what happened, and why. */
#ifndef IBUDGET_SCHED_DIVERGENCE_H
#define IBUDGET_SCHED_DIVERGENCE_H

#include "model/model.h"
#include "seek/position.h"

/* Each of the functions sets the run's error. */
struct divergence {
	const struct model *model;
	struct symbol_cache *symbols;
	GError **error;
	const char *source; /* the file that turns with a line number come from */
	bool was_recorded; /* that file says on what */
	char *changes; /* how this run's start differs from that; or NULL */
	unsigned int other_registers_line; /* the first whose landmark had others, or 0 */
};

/* @thread, which may be NULL, cannot take the turn. */
void diverge_at_start(const struct divergence *d, const struct turn *turn,
		      const struct thread *thread);
/* @progress is PROGRESS_SHORT or worse. */
void diverge_on_the_way(const struct divergence *d, const struct position *position,
			enum progress progress);
/* Puts the line, unless that is 0, in front of a divergence that the model has found. */
void diverge_add_line(const struct divergence *d, unsigned int line);
/* For a run that is over, unless it has ended as @schedule expects. */
void diverge_unless_expected(const struct divergence *d, const struct schedule *schedule,
			     struct ending ending);

#endif
