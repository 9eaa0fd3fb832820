// SPDX-License-Identifier: GPL-2.0
/*
 * Finding the first arrival at a location in a given state. The module passes over the laps whose
 * witness has another value, and the hash decides among the rest.
 */
#include "arch/arch.h"
#include "sched/landmark.h"
#include "sched/position.h"
#include "symbols/names.h"

/* A thread that comes round so often in one state spins there, whatever has leaked into a register. */
#define REPEATS_OF_A_SPIN 1000

static enum progress check(struct position *position)
{
	const struct landmark *landmark = &position->turn.landmark;
	const struct thread *thread = position->thread;
	struct state state;
	uint32_t hash;

	if (thread->state != THREAD_RUNNABLE)
		return PROGRESS_SHORT;
	if (thread->event.calls != position->first.calls)
		return PROGRESS_LATE;
	if (!position->stop.pc)
		position->stop = (struct ibudget_point){
			names_address(position->symbols, thread, position->turn.location), 1
		};
	if (!position->stop.pc)
		return PROGRESS_NOWHERE;
	if (!position->has_moved || thread->event.type != IBUDGET_EVENT_POINT)
		return PROGRESS_ON_THE_WAY;
	state_parse(position->turn.state, &state);
	hash = landmark_hash_state(thread, &state, landmark->left_out);
	position->repeats = hash == position->hash ? position->repeats + 1 : 0;
	position->hash = hash;
	return !landmark->hash || hash == landmark->hash || position->repeats == REPEATS_OF_A_SPIN ?
		       PROGRESS_ARRIVED :
		       PROGRESS_ON_THE_WAY;
}

/* One that no condition can state holds always. */
static struct ibudget_condition condition_of(const struct state *state)
{
	const struct cell *cell = state->cells;
	unsigned int shift = cell->address % sizeof(uint64_t) * CHAR_BIT;
	uint64_t mask = (uint64_t)(cell->size == 1 ? UINT8_MAX : UINT16_MAX) << shift;

	if (!*state->name)
		return (struct ibudget_condition){
			IBUDGET_IN_MEMORY, .address = cell->address - shift / CHAR_BIT,
			.mask = mask, .value = (uint64_t)state->value << shift & mask
		};
	for (unsigned int i = 0; arch_register_names[i]; i++) {
		if (!strcasecmp(arch_register_names[i], state->name))
			return (struct ibudget_condition){ i, .mask = UINT16_MAX,
							   .value = state->value };
	}
	return (struct ibudget_condition){ 0 };
}

static void prepare(struct position *position, struct ibudget_request *request)
{
	struct state state;

	state_parse(position->turn.state, &state);
	request->flags |= IBUDGET_F_IF;
	request->condition = condition_of(&state);
	request->nr_points = 1;
	request->points = (uintptr_t)&position->stop;
	request->calls = position->first.calls + 1;
}

const struct seeker seek_state = { check, prepare };
