/* SPDX-License-Identifier: GPL-2.0 */
/* Saying how a run has left its schedule: the line, what was expected, what happened, and why. */
#ifndef IBUDGET_SCHED_DIVERGENCE_H
#define IBUDGET_SCHED_DIVERGENCE_H

#include "model/model.h"
#include "sched/position.h"

/* Each of the functions sets the run's error. */
struct divergence {
	const struct model *model;
	struct symbol_cache *symbols;
	GError **error;
	const char *source; /* the file that turns with a line number come from */
	/* If that says what it was recorded on: the likely cause, where nothing in the run is. */
	char *suspect;
};

/* @thread, which may be NULL, cannot take the turn. */
void diverge_at_start(const struct divergence *d, const struct turn *turn,
		      const struct thread *thread);
/* @progress is PROGRESS_SHORT or worse. */
void diverge_on_the_way(const struct divergence *d, const struct position *position,
			enum progress progress);
/* For a run that is over, unless it has ended as @schedule expects. */
void diverge_unless_expected(const struct divergence *d, const struct schedule *schedule,
			     struct ending ending);

#endif
