// SPDX-License-Identifier: GPL-2.0
#include "search/explain/clashes.h"

#define WORD 8

enum merit {
	MERIT_NONE,
	MERIT_LOCK_AT_EDGE,
	MERIT_DATA,
	MERIT_EDGE,
};

struct clashes clashes_new(void)
{
	return (struct clashes){ array_new(struct sighted),
				 g_hash_table_new_full(NULL, NULL, NULL,
						       (GDestroyNotify)g_array_unref) };
}

void clashes_free(struct clashes *clashes)
{
	g_array_unref(clashes->own);
	g_hash_table_unref(clashes->others);
}

static uint64_t last_word(const struct sighted *access)
{
	return (access->identity + access->contact.size - 1) / WORD;
}

static GArray *others_at(const struct clashes *clashes, uint64_t word)
{
	return g_hash_table_lookup(clashes->others, GSIZE_TO_POINTER(word));
}

static void add_other(struct clashes *clashes, uint64_t word, const struct sighted *access)
{
	GArray *others = others_at(clashes, word);

	if (!others) {
		others = array_new(struct sighted);
		g_hash_table_insert(clashes->others, GSIZE_TO_POINTER(word), others);
	}
	array_for_each(const struct sighted, known, others) {
		if (known->identity == access->identity &&
		    known->contact.size == access->contact.size &&
		    known->contact.writes == access->contact.writes &&
		    known->contact.may_lock == access->contact.may_lock)
			return;
	}
	g_array_append_vals(others, access, 1);
}

void clashes_add(struct clashes *clashes, const struct sighted *access)
{
	if (access->phase != PHASE_DURING) {
		g_array_append_vals(clashes->own, access, 1);
		return;
	}
	for (uint64_t word = access->identity / WORD; word <= last_word(access); word++)
		add_other(clashes, word, access);
}

static bool conflicts(const struct sighted *a, const struct sighted *b)
{
	return a->identity < b->identity + b->contact.size &&
	       b->identity < a->identity + a->contact.size &&
	       (a->contact.writes || b->contact.writes);
}

/* The first access of another thread that conflicts with @own, or NULL. */
static const struct sighted *rival_of(const struct clashes *clashes, const struct sighted *own)
{
	const struct sighted *first = NULL;

	for (uint64_t word = own->identity / WORD; word <= last_word(own); word++) {
		const GArray *others = others_at(clashes, word);

		for (size_t i = 0; others && i < others->len; i++) {
			const struct sighted *other = &g_array_index(others, struct sighted, i);

			if (conflicts(own, other) && (!first || other->step < first->step))
				first = other;
		}
	}
	return first;
}

/* One that is compiled into the program is taken in one way, and given back in another. */
static bool is_lock(const struct clashes *clashes, const struct sighted *own)
{
	const GArray *others = others_at(clashes, own->identity / WORD);
	bool is_taken = false;

	if (own->is_in_runtime && own->contact.is_atomic)
		return true;
	for (size_t i = 0; others && i < others->len; i++) {
		const struct sighted *other = &g_array_index(others, struct sighted, i);

		if (other->identity != own->identity || !other->contact.writes)
			continue;
		if (is_taken)
			return true;
		is_taken = other->contact.may_lock;
	}
	return false;
}

static enum merit merit_of(const struct clashes *clashes, const struct sighted *own, uint64_t edge,
			   bool blames_locks)
{
	bool is_at_edge = own->contact.address == edge;

	if (is_lock(clashes, own) && !(is_at_edge && blames_locks))
		return is_at_edge ? MERIT_LOCK_AT_EDGE : MERIT_NONE;
	if (is_at_edge)
		return MERIT_EDGE;
	return own->is_in_runtime ? MERIT_NONE : MERIT_DATA;
}

/* Of equal ones, the nearest to the preemption. */
struct clash clashes_pick(const struct clashes *clashes, enum phase phase, uint64_t edge,
			  bool blames_locks)
{
	enum merit best = MERIT_NONE;
	struct clash clash = { 0 };

	array_for_each(const struct sighted, own, clashes->own) {
		const struct sighted *other = own->phase == phase ? rival_of(clashes, own) : NULL;
		enum merit merit = other ? merit_of(clashes, own, edge, blames_locks) : MERIT_NONE;

		if (merit > best || (merit && merit == best && phase == PHASE_BEFORE)) {
			best = merit;
			clash = (struct clash){ *own, *other };
		}
	}
	return clash;
}
