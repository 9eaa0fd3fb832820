// SPDX-License-Identifier: GPL-2.0
#include "search/decisions.h"

int watch_index(const struct watch *watch, uint64_t pc)
{
	for (unsigned int i = 0; i < watch->count; i++) {
		if (watch->pcs[i] == pc)
			return (int)i;
	}
	return -1;
}

void decisions_add(struct decisions *decisions, unsigned int thread, struct switch_point point,
		   uint64_t instructions)
{
	struct slice *last = decisions->count ? &decisions->at[decisions->count - 1] : NULL;

	if (!last || last->thread != thread || point.kind == SWITCH_TIMEOUT ||
	    (last->end.kind >= SWITCH_BLOCK && last->end.kind <= SWITCH_TIMEOUT)) {
		last = &decisions->at[decisions->count++];
		*last = (struct slice){ .thread = thread };
	}
	last->end = point;
	last->instructions += instructions;
}

void decisions_mark(struct decisions *decisions, const struct turn *turn)
{
	const struct slice *last = decisions->count ? &decisions->at[decisions->count - 1] : NULL;

	decisions->marks[decisions->nr_marks++] = (struct mark){ decisions->count,
								 last ? last->instructions : 0,
								 last ? last->end.pc : 0,
								 turn->kind,
								 turn->thread,
								 turn->is_outside,
								 turn->count };
}

GArray *decisions_copy(const struct decisions *decisions)
{
	return g_array_append_vals(array_new(struct slice), decisions->at, decisions->count);
}

bool decisions_preempts_at(const struct decisions *decisions, size_t index)
{
	const struct slice *slice = &decisions->at[index];

	while (++index < decisions->count && decisions->at[index].end.kind == SWITCH_TIMEOUT)
		;
	return (slice->end.kind >= SWITCH_SITE || slice->end.kind == SWITCH_NONE) &&
	       index < decisions->count && decisions->at[index].thread != slice->thread;
}

size_t decisions_timeouts(const struct decisions *decisions)
{
	size_t count = 0;

	for (size_t i = 0; i < decisions->count; i++)
		count += decisions->at[i].end.kind == SWITCH_TIMEOUT;
	return count;
}

size_t decisions_preemptions(const struct decisions *decisions)
{
	size_t count = 0;

	for (size_t i = 0; i < decisions->count; i++)
		count += decisions_preempts_at(decisions, i);
	return count;
}

static struct turn slice_as_turn(const struct slice *slice)
{
	struct turn turn = { .thread = slice->thread, .count = slice->instructions };
	enum switch_kind kind = slice->end.kind;

	if (kind == SWITCH_TIMEOUT)
		turn.kind = TURN_TIMEOUT;
	else if (kind == SWITCH_BLOCK || kind == SWITCH_EXIT)
		turn.kind = kind == SWITCH_BLOCK ? TURN_UNTIL_BLOCK : TURN_UNTIL_EXIT;
	return turn;
}

bool script_next(struct script *script)
{
	const struct decisions *decisions = script->decisions;
	const struct slice *slice = &decisions->at[script->slice];
	const struct mark *mark =
		script->mark < decisions->nr_marks ? &decisions->marks[script->mark] : NULL;
	bool is_within = mark && mark->slices == script->slice + 1 &&
			 script->slice < decisions->count &&
			 mark->instructions < slice->instructions;

	script->pc = 0;
	script->ends_slice = false;
	if (mark &&
	    (mark->slices <= script->slice || (is_within && mark->instructions <= script->done))) {
		script->turn =
			(struct turn){ mark->kind, mark->thread, .is_outside = mark->is_outside,
				       .count = mark->count };
		script->mark++;
	} else if (is_within) {
		script->turn = (struct turn){ .thread = slice->thread,
					      .count = mark->instructions - script->done };
		script->pc = mark->pc;
		script->done = mark->instructions;
	} else if (script->slice < decisions->count) {
		script->turn = slice_as_turn(slice);
		script->turn.count -= script->done;
		script->pc = slice->end.pc;
		script->ends_slice = true;
		script->done = 0;
		script->slice++;
	} else {
		return false;
	}
	return true;
}
