// SPDX-License-Identifier: GPL-2.0
#include "race/footprints.h"

#define WORD 8
#define MOST_BLOCKS 32
#define MAX_TARGETS 4096

/* Which comes first of those that are new to the same degree. */
enum kind {
	BEHIND_OWN_CONFLICT,
	AT_A_CALL,
	BEHIND_LIBRARY_CONFLICT,
	IN_FRONT_OF_CONFLICT,
};

struct ranked_spot {
	struct spot arrival;
	unsigned int rank;
};

struct ranking {
	GHashTable *read, *written; /* the words of handlers */
	GHashTable *repeats; /* by pc */
	GArray *targets;
	unsigned int most_hits;
};

static bool covers(const struct reach *reach, uint64_t word)
{
	return reach->size && word * WORD < reach->address + reach->size;
}

static void note_handler_step(struct ranking *ranking, const struct footstep *step)
{
	for (size_t i = 0; i < MAX_ACCESSES; i++) {
		const struct reach *reach = &step->reaches[i];

		for (uint64_t word = reach->address / WORD; covers(reach, word); word++)
			g_hash_table_add(reach->writes ? ranking->written : ranking->read,
					 GSIZE_TO_POINTER(word));
	}
}

static bool conflicts(const struct ranking *ranking, const struct footstep *step)
{
	for (size_t i = 0; i < MAX_ACCESSES; i++) {
		const struct reach *reach = &step->reaches[i];

		for (uint64_t word = reach->address / WORD; covers(reach, word); word++) {
			if (g_hash_table_contains(ranking->written, GSIZE_TO_POINTER(word)) ||
			    (reach->writes &&
			     g_hash_table_contains(ranking->read, GSIZE_TO_POINTER(word))))
				return true;
		}
	}
	return false;
}

static void add_target(struct ranking *ranking, struct spot arrival, enum kind kind)
{
	void *key = GSIZE_TO_POINTER(arrival.pc);
	unsigned int repeats = GPOINTER_TO_UINT(g_hash_table_lookup(ranking->repeats, key));

	if (arrival.hit > ranking->most_hits)
		return;
	g_hash_table_insert(ranking->repeats, key, GUINT_TO_POINTER(repeats + 1));
	g_array_append_val(ranking->targets, ((struct ranked_spot){ arrival, repeats + kind }));
}

static int by_rank(const void *a, const void *b)
{
	return (int)((const struct ranked_spot *)a)->rank -
	       (int)((const struct ranked_spot *)b)->rank;
}

/* All places between two conflicts or calls are alike to a handler, so the first stands for them. */
static void rank_steps(struct ranking *ranking, const struct footprints *footprints)
{
	const struct footstep *last = NULL;
	bool last_conflicts = false;

	for (const struct footstep *step = footprints->steps;
	     step < footprints->steps + footprints->nr_steps; last = step++) {
		bool is_conflict = conflicts(ranking, step);

		if (!last || last->arrival.thread != step->arrival.thread || last->is_syscall)
			add_target(ranking, step->arrival, AT_A_CALL);
		else if (last_conflicts)
			add_target(ranking, step->arrival,
				   last->is_users ? BEHIND_OWN_CONFLICT : BEHIND_LIBRARY_CONFLICT);
		else if (is_conflict || step->is_syscall)
			add_target(ranking, step->arrival, IN_FRONT_OF_CONFLICT);
		last_conflicts = is_conflict;
	}
}

GArray *footprints_targets(const struct footprints *footprints, unsigned int most_hits)
{
	g_autoptr(GHashTable) read = g_hash_table_new(NULL, NULL);
	g_autoptr(GHashTable) written = g_hash_table_new(NULL, NULL);
	g_autoptr(GHashTable) repeats = g_hash_table_new(NULL, NULL);
	g_autoptr(GArray) ranked = array_new(struct ranked_spot);
	struct ranking ranking = { read, written, repeats, ranked, most_hits };
	GArray *targets = array_new(struct spot);

	for (unsigned int i = 0; i < footprints->nr_handler_steps; i++)
		note_handler_step(&ranking, &footprints->handler_steps[i]);
	for (unsigned int hit = 1; hit <= MIN(footprints->nr_blocks, MOST_BLOCKS); hit++)
		add_target(&ranking, (struct spot){ .hit = hit }, AT_A_CALL);
	rank_steps(&ranking, footprints);
	g_array_sort(ranked, by_rank);
	g_array_set_size(ranked, MIN(ranked->len, MAX_TARGETS));
	array_for_each(const struct ranked_spot, target, ranked)
		g_array_append_val(targets, target->arrival);
	return targets;
}

GArray *footprints_places(const struct footprints *footprints, unsigned int most_hits)
{
	g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
	GArray *places = array_new(struct spot);

	for (unsigned int i = footprints->nr_steps; i--;) {
		struct spot last = footprints->steps[i].arrival;

		last.hit = MIN(last.hit, most_hits);
		/* No address of a program has those bits. */
		if (g_hash_table_add(seen, GSIZE_TO_POINTER(last.pc | (uint64_t)last.thread << 52)))
			g_array_append_val(places, last);
	}
	return places;
}
