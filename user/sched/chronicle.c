// SPDX-License-Identifier: GPL-2.0
#include "sched/chronicle.h"
#include "seek/landmark.h"
#include "symbols/names.h"

void chronicle_add_count(const struct chronicle *chronicle, const struct position *position,
			 bool continues, bool has_yielded)
{
	const struct thread *thread = position->thread;
	struct schedule *history = chronicle->history;
	struct turn line = { .thread = thread->event.thread,
			     .count = position_ran(position),
			     .pc = thread->event.pc };

	if (chronicle->symbols)
		line.landmark =
			landmark_of(chronicle->model, chronicle->symbols, thread, has_yielded);
	line.landmark.error = position_error(position);
	if (continues) {
		const struct turn *last = schedule_turn(history, history->turns->len - 1);

		line.count += last->count;
		line.landmark.error += last->landmark.error;
		g_array_set_size(history->turns, history->turns->len - 1);
	}
	schedule_add_turn(history, &line);
}

/* The thread is still at the end of the last. It has the same code in front of the others. */
static void add_named(const struct chronicle *chronicle, const struct thread *thread,
		      struct turn line, bool is_there)
{
	g_autofree char *name = NULL;

	if (chronicle->symbols && line.pc && thread->state != THREAD_EXITED) {
		if (line.kind == TURN_UNTIL_LOCATION || line.kind == TURN_BRANCHES)
			name = names_sole_place(chronicle->symbols, thread, line.pc);
		else
			name = g_strdup(names_place(chronicle->symbols, thread, line.pc));
		if (line.kind == TURN_UNTIL_LOCATION)
			line.location = name;
		else
			line.landmark.place = name;
		if (is_there && line.kind != TURN_UNTIL_LOCATION)
			landmark_add_hash(&line.landmark, chronicle->model->tree, thread);
	} else if (line.kind == TURN_UNTIL_LOCATION && line.pc) {
		name = names_bare_address(line.pc);
		line.location = name;
	}
	schedule_add_turn(chronicle->history, &line);
}

void chronicle_add_trail(const struct chronicle *chronicle, const struct trail *trail)
{
	g_autoptr(GArray) lines = trail_lines(trail);
	const struct thread *thread = trail->thread;

	for (unsigned int i = 0; i < lines->len; i++) {
		struct turn line = g_array_index(lines, struct turn, i);

		/* It may have died of that signal. */
		if (line.landmark.finish == FINISH_EXITED &&
		    mail_has_news_from_outside(&chronicle->model->mail))
			line.landmark.finish = FINISH_UNSTATED;
		add_named(chronicle, thread, line,
			  i == lines->len - 1 && !trail->is_lost && line.pc == thread->event.pc);
	}
}

void chronicle_add_line(const struct chronicle *chronicle, const struct thread *thread,
			const struct turn *turn)
{
	struct turn line = *turn;

	line.line = 0;
	if (thread->state != THREAD_EXITED &&
	    (line.kind <= TURN_CALLS || line.kind == TURN_UNTIL_LOCATION))
		line.pc = thread->event.pc;
	add_named(chronicle, thread, line, true);
}
