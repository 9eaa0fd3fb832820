// SPDX-License-Identifier: GPL-2.0
#include <sys/mman.h>

#include "base/file.h"
#include "search/explain/pivot.h"
#include "symbols/stack.h"

bool pivot_run(const struct pivot *pivot, job_fn *job, const void *context)
{
	double seconds = pivot->deadline - monotonic_seconds();

	return seconds > 0 &&
	       pool_run(&pivot->search->pool, pivot->search->spare, job, context, seconds);
}

json_t *pivot_ask(const struct pivot *pivot, job_fn *job, const void *context)
{
	int notes = pivot->search->spare->notes;

	if (!pivot_run(pivot, job, context))
		return NULL;
	lseek(notes, 0, SEEK_SET);
	return json_loadfd(notes, 0, NULL);
}

bool pivot_play(struct trial *trial, struct script *script, size_t slice)
{
	struct player *player = &trial->player;

	while (!*player->target.error && !player->scheduler.is_abandoned && script->slice < slice &&
	       script_next(script))
		runner_run(&player->runner, &script->turn);
	return !*player->target.error && script->slice >= slice;
}

json_t *pivot_describe(struct trial *trial, const struct thread *thread)
{
	struct symbols *symbols = symbol_cache_fresh(&trial->player.target.symbols, thread);
	struct place place = symbols_place(symbols, thread->event.pc);
	g_autoptr(GArray) stack = stack_of(symbols, thread);
	g_autofree char *name = place_name(&place);

	return JSON_FIELDS({ "place", json_text(name) }, { "stack", stack_as_json(stack) });
}

/* The pivot is shared with the search. */
static void do_survey(struct worker *worker, const void *context)
{
	struct pivot *pivot = *(struct pivot *const *)context;
	struct script script = { &pivot->failure->decisions,
				 .transcript = &pivot->failure->transcript };
	struct trial trial;

	if (trial_begin(&trial, &pivot->search->subject, NULL, worker) &&
	    pivot_play(&trial, &script, pivot->slice + 1)) {
		const struct thread *thread = tree_thread(&trial.player.target.tree, pivot->thread);

		pivot->event = thread->event;
		pivot->count = thread->count;
	}
	trial_end(&trial);
}

static void add_point(struct pivot *pivot, uint64_t pc)
{
	for (unsigned int i = 0; i < pivot->nr_points; i++) {
		if (pivot->points[i].pc == pc)
			return;
	}
	if (pivot->nr_points < FULL_SPEED_POINTS)
		pivot->points[pivot->nr_points++] = (struct ibudget_point){ pc, 1 };
}

static void choose_points(struct pivot *pivot)
{
	const struct race_sites *sites = &pivot->search->sites;
	const struct race_site *own = race_sites_find(sites, pivot->event.pc);

	add_point(pivot, pivot->event.pc);
	for (unsigned int i = 0; own && i < sites->count; i++) {
		if (sites->at[i].address == own->address)
			add_point(pivot, sites->at[i].pc);
	}
	for (unsigned int i = 0; own && i < sites->count; i++) {
		if (sites->at[i].words & own->words)
			add_point(pivot, sites->at[i].pc);
	}
}

bool pivot_survey(struct pivot *pivot)
{
	struct pivot *shared = shared_memory(sizeof(*shared));
	bool is_done;

	*shared = *pivot;
	is_done = pivot_run(pivot, do_survey, &shared) && shared->event.thread;
	*pivot = *shared;
	munmap(shared, sizeof(*shared));
	choose_points(pivot);
	return is_done;
}
