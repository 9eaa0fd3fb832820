// SPDX-License-Identifier: GPL-2.0
#include "arch/access.h"
#include "arch/decision.h"
#include "arch/decode.h"
#include "seek/laps.h"

#define FEWEST_LAPS 4
/* Around the stack pointer, memory is taken to be the thread's own. */
#define STACK_REACH 65536

struct visit {
	uint64_t pc, decision;
	struct touch {
		uint64_t address;
		uint32_t size; /* 0 for none */
		uint32_t writes;
	} touches[MAX_ACCESSES];
	uint64_t is_opaque; /* it works on registers that no event shows */
};

/* NOLINTBEGIN(bugprone-macro-parentheses): @item is declared here */
#define touches_for_each(item, visit)                                                              \
	for (const struct touch *item = (visit)->touches;                                          \
	     item < (visit)->touches + MAX_ACCESSES && item->size; item++)
/* NOLINTEND(bugprone-macro-parentheses) */

static struct visit visit_of(const struct ibudget_record *record)
{
	enum category category = arch_decode(record->code, record->code_size).category;
	const __u64 *regs = ibudget_record_regs(record);
	struct behaviour behaviour = arch_behaviour(record);
	struct visit visit = {
		record->pc,
		arch_decision(record, regs),
		.is_opaque = category == CATEGORY_UNDECODED ||
			     (category >= CATEGORY_FLOAT_ADD && category <= CATEGORY_VECTOR),
	};

	for (unsigned int i = 0; i < behaviour.nr_accesses; i++) {
		const struct access *access = &behaviour.accesses[i];

		visit.touches[i] = (struct touch){ access_address(access, regs), access->size,
						   access->writes };
	}
	return visit;
}

/* The first steps may only lead into the loop. */
static unsigned int period_of(const struct visit *visits, unsigned int count)
{
	const struct visit *first = visits + count / FEWEST_LAPS;

	count -= count / FEWEST_LAPS;
	for (unsigned int period = 1; period <= count / FEWEST_LAPS; period++) {
		if (!memcmp(first, first + period, (count - period) * sizeof(*first)))
			return period;
	}
	return 0;
}

/* Returns whether the visits write to nothing new. @is_shared says that they read from others. */
static bool look_at_memory(const struct visit *visits, unsigned int count, uint64_t sp,
			   bool *is_shared)
{
	g_autoptr(GHashTable) written = g_hash_table_new(NULL, NULL);
	g_autoptr(GHashTable) writers = g_hash_table_new(NULL, NULL);

	for (const struct visit *visit = visits; visit < visits + count; visit++) {
		touches_for_each(touch, visit) {
			if (touch->address - sp + STACK_REACH <= 2 * STACK_REACH)
				continue;
			*is_shared = true;
			if (touch->writes) {
				g_hash_table_add(writers, GSIZE_TO_POINTER(visit->pc));
				g_hash_table_add(written, GSIZE_TO_POINTER(touch->address));
			}
		}
	}
	return g_hash_table_size(written) <= g_hash_table_size(writers);
}

static bool add_cell(struct state *state, struct cell cell)
{
	for (unsigned int i = 0; i < state->nr_cells; i++) {
		if (state->cells[i].address == cell.address && state->cells[i].size >= cell.size)
			return true;
	}
	if (state->nr_cells == MAX_STATE_CELLS)
		return false;
	state->cells[state->nr_cells++] = cell;
	return true;
}

/* Returns whether a line can state all that the lap depends on. */
static bool describe(struct laps *laps, const struct visit *lap, unsigned int length)
{
	for (unsigned int i = 0; i < length; i++) {
		if (lap[i].is_opaque)
			return false;
		if (lap[i].pc < lap[laps->to_start].pc)
			laps->to_start = i;
		touches_for_each(touch, &lap[i]) {
			for (unsigned int at = 0; at < touch->size; at += sizeof(uint64_t)) {
				if (!add_cell(&laps->state, (struct cell){ touch->address + at,
									   MIN(touch->size - at,
									       sizeof(uint64_t)) }))
					return false;
			}
		}
	}
	return true;
}

struct laps laps_examine(struct ibudget_log *log, uint64_t sp)
{
	g_autoptr(GArray) all = array_new(struct visit);
	const struct visit *visits;
	struct laps laps = { 0 };
	bool is_shared = false;
	unsigned int period;

	while (ibudget_log_refill(log) > 0) {
		for (const struct ibudget_record *record; (record = ibudget_log_take(log));) {
			struct visit visit = visit_of(record);

			g_array_append_val(all, visit);
		}
	}
	visits = (const struct visit *)all->data;
	laps.may_wait = look_at_memory(visits, all->len, sp, &is_shared) && is_shared;
	period = period_of(visits, all->len);
	if (period && describe(&laps, visits + all->len - period, period))
		laps.length = period;
	return laps;
}
