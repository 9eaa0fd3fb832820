// SPDX-License-Identifier: GPL-2.0
/*
 * Finding the first arrival at a location in a given state. The module passes over the laps whose
 * witness has another value, and the hash decides among the rest.
 */
#include "arch/arch.h"
#include "seek/position.h"
#include "symbols/names.h"

/* A thread that comes round so often in one state spins there, whatever has leaked into a register. */
#define REPEATS_OF_A_SPIN 1000
/* For so many the module looks at half of the witness's bits, so that a trend soon shows. */
#define EARLY_ARRIVALS 16
#define ARRIVALS_OF_A_TREND 3
#define LONGEST_LEAP (1 << 22)

/*
 * A spin whose laps each add the same to its registers and cells need not make them all. If the hash is
 * that of a later arrival, the thread is given the state of the one before.
 */
static void leap(struct position *position, const struct state *state, const struct sample *now)
{
	const struct landmark *landmark = &position->turn.landmark;
	struct laps_seen *seen = position->seen;
	struct sample last, next = seen->latest;
	uint64_t instructions = position->thread->event.instructions - seen->instructions;

	sample_extend(&next, state, &seen->earlier, &seen->latest);
	if (memcmp(&next, now, sizeof(next)) != 0 || !memcmp(&next, &seen->latest, sizeof(next)))
		return;
	for (uint64_t left_out = 0; left_out < LONGEST_LEAP; left_out++) {
		last = next;
		sample_extend(&next, state, &seen->earlier, &seen->latest);
		if (sample_hash(&next, state, landmark->left_out) != landmark->hash)
			continue;
		if (sample_give(&last, position->thread, state, &seen->registers))
			position->tree->instructions += left_out * instructions;
		return;
	}
}

static enum progress check_arrival(struct position *position)
{
	const struct landmark *landmark = &position->turn.landmark;
	struct laps_seen *seen = position->seen = position->seen ?: g_new0(struct laps_seen, 1);
	struct sample now;
	struct state state;

	state_parse(position->turn.state, &state);
	now = sample_take(position->thread, &state);
	seen->repeats = memcmp(&now, &seen->latest, sizeof(now)) != 0 ? 0 : seen->repeats + 1;
	if (!landmark->hash || sample_hash(&now, &state, landmark->left_out) == landmark->hash ||
	    seen->repeats == REPEATS_OF_A_SPIN)
		return PROGRESS_ARRIVED;
	/* A line with no cells may be of any loop, and a debugger shows the module's own counts. */
	if (++seen->count >= ARRIVALS_OF_A_TREND && powerof2(seen->count + 1) && state.nr_cells &&
	    !position->symbols->is_under_debugger)
		leap(position, &state, &now);
	seen->earlier = seen->latest;
	seen->latest = now;
	seen->instructions = position->thread->event.instructions;
	return PROGRESS_ON_THE_WAY;
}

static enum progress check(struct position *position)
{
	const struct thread *thread = position->thread;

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
	return position->has_moved && thread->event.type == IBUDGET_EVENT_POINT ?
		       check_arrival(position) :
		       PROGRESS_ON_THE_WAY;
}

/* One that no condition can state holds always. */
static struct ibudget_condition condition_of(const struct state *state, uint64_t bits)
{
	const struct cell *cell = state->cells;
	unsigned int shift = cell->address % sizeof(uint64_t) * CHAR_BIT;
	uint64_t mask = (cell->size == 1 ? UINT8_MAX : bits) << shift;

	if (!*state->name)
		return (struct ibudget_condition){
			IBUDGET_IN_MEMORY, .address = cell->address - shift / CHAR_BIT,
			.mask = mask, .value = (uint64_t)state->value << shift & mask
		};
	for (unsigned int i = 0; arch_register_names[i]; i++) {
		if (!strcasecmp(arch_register_names[i], state->name))
			return (struct ibudget_condition){ i, .mask = bits,
							   .value = state->value & bits };
	}
	return (struct ibudget_condition){ 0 };
}

static void prepare(struct position *position, struct ibudget_request *request)
{
	struct laps_seen *seen = position->seen;
	struct state state;

	state_parse(position->turn.state, &state);
	request->flags |= IBUDGET_F_IF;
	request->condition =
		condition_of(&state, seen && seen->count > EARLY_ARRIVALS ? UINT16_MAX : UINT8_MAX);
	if (seen && seen->registers.mask) {
		seen->given = seen->registers;
		seen->registers.mask = 0;
		request->flags |= IBUDGET_F_SET_REGS;
		request->registers = (uintptr_t)&seen->given;
	}
	request->nr_points = 1;
	request->points = (uintptr_t)&position->stop;
	request->calls = position->first.calls + 1;
}

const struct seeker seek_state = { check, prepare };
