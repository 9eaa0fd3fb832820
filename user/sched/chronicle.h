/* SPDX-License-Identifier: GPL-2.0 */
/* Writing turns down as they have run, with landmarks. */
#ifndef IBUDGET_SCHED_CHRONICLE_H
#define IBUDGET_SCHED_CHRONICLE_H

#include "seek/position.h"
#include "sched/trail.h"

struct chronicle {
	struct schedule *history;
	const struct model *model;
	struct symbol_cache *symbols; /* NULL leaves each line with its pc, and no name */
};

/* By instructions. If it @continues the last line, the two become one. */
void chronicle_add_count(const struct chronicle *chronicle, const struct position *position,
			 bool continues, bool has_yielded);
void chronicle_add_trail(const struct chronicle *chronicle, const struct trail *trail);
/* For a line that @thread has just come to the end of. */
void chronicle_add_line(const struct chronicle *chronicle, const struct thread *thread,
			const struct turn *turn);

#endif
