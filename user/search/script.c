// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>

#include "search/script.h"

void transcript_take(struct transcript *transcript, const struct schedule *history)
{
	size_t used = 1;

	transcript->count = 0;
	array_for_each(const struct turn, turn, history->turns) {
		size_t size = turn->state ? strlen(turn->state) + 1 : 0;

		if (transcript->count == MAX_LINES || used + size > MAX_STATE_TEXT)
			return;
		transcript->at[transcript->count++] = (struct line){
			turn->kind,	     turn->landmark.finish,
			turn->thread,	     turn->is_outside,
			turn->count,	     turn->pc,
			turn->landmark.hash, turn->landmark.left_out,
			size ? used : 0,
		};
		if (size)
			memcpy(transcript->states + used, turn->state, size);
		used += size;
	}
}

static void take_line(struct script *script)
{
	const struct line *line = &script->transcript->at[script->line++];

	g_snprintf(script->address, sizeof(script->address), "0x%" PRIx64, line->pc);
	script->turn = (struct turn){
		line->kind,
		line->thread,
		.is_outside = line->is_outside,
		.count = line->count,
		.location = line->kind == TURN_UNTIL_LOCATION ? script->address : NULL,
		.state = line->state ? script->transcript->states + line->state : NULL,
		.pc = line->pc,
		.landmark = { line->kind == TURN_BRANCHES ? script->address : NULL, 0, line->hash,
			      line->left_out, line->finish },
	};
}

static bool is_a_run(const struct script *script)
{
	return script->transcript->at[script->line].kind <= TURN_TIMEOUT;
}

/* For a line of @slice that has just been taken. */
static void find_goal(struct script *script, const struct slice *slice)
{
	const struct line *lines = script->transcript->at;
	size_t end = script->line;

	while (end < slice->lines && lines[end].kind < TURN_TIMEOUT)
		end++;
	script->ends_stretch = end == script->line;
	script->goal = lines[end - 1].pc;
}

bool script_next(struct script *script)
{
	const struct slice *slice = &script->decisions->at[script->slice];
	bool has_slice = script->slice < script->decisions->count;
	bool has_line = script->line < script->transcript->count;

	script->ends_slice = false;
	script->ends_stretch = true;
	script->goal = 0;
	if (!has_slice || slice->lines > script->transcript->count) {
		if (has_line && !is_a_run(script))
			take_line(script);
		else
			return false;
		return true;
	}
	if (script->line < slice->lines)
		take_line(script);
	else
		script->turn = (struct turn){ TURN_COUNT, .thread = slice->thread };
	if (script->turn.pc || script->turn.kind == TURN_CALLS)
		find_goal(script, slice);
	if (script->line < slice->lines ||
	    (!turn_runs(&script->turn) && slice->end.kind != SWITCH_TIMEOUT))
		return true;
	if (slice->end.kind == SWITCH_BLOCK || slice->end.kind == SWITCH_EXIT) {
		script->turn = (struct turn){ slice->end.kind == SWITCH_BLOCK ? TURN_UNTIL_BLOCK :
										TURN_UNTIL_EXIT,
					      .thread = slice->thread };
		script->goal = 0;
	}
	script->ends_slice = true;
	script->slice++;
	return true;
}
