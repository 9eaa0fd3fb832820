// SPDX-License-Identifier: GPL-2.0
/*
 * The thread of the highest priority runs. Each run has one of three plans:
 *
 *   shuffle  a thread gets a new priority at each site
 *   ambush   at a few sites, the first or every thread drops to the lowest at its Kth arrival
 *   PCT      threads drop at a few random counts (Burckhardt et al., ASPLOS 2010), so that no bug
 *            depends on the profile having seen it
 */
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "message.h"
#include "random.h"
#include "strategy.h"

#define MAX_DROPS 3
#define SHUFFLE_PATIENCE 16
#define AMBUSH_PATIENCE 256
#define WEIGHT_OF_BARE 4

enum action {
	SHUFFLE,
	DROP_FIRST,
	DROP_EVERY,
	SPENT,
};

struct ambush {
	enum action action;
	uint64_t arrival;
};

struct drop {
	unsigned int thread;
	uint64_t count;
};

struct strategy {
	struct chooser chooser; /* first, to get from it to the rest */
	const struct watch *watch;
	uint64_t random;
	int64_t *priorities;
	unsigned int nr_priorities;
	int64_t lowest;
	unsigned int weights[NR_RANKS]; /* of a site */
	struct ambush ambushes[MAX_WATCHED];
	struct drop drops[MAX_DROPS];
	bool shuffles; /* at wake-ups too */
	bool holds_exit;
};

static uint64_t below(struct strategy *strategy, uint64_t bound)
{
	return random_below(&strategy->random, bound);
}

static int64_t draw(struct strategy *strategy)
{
	return 1 + (int64_t)below(strategy, INT32_MAX);
}

static int64_t *priority_of(struct strategy *strategy, unsigned int thread)
{
	while (strategy->nr_priorities <= thread) {
		strategy->priorities = must(reallocarray(
			strategy->priorities, strategy->nr_priorities + 1, sizeof(int64_t)));
		strategy->priorities[strategy->nr_priorities++] = draw(strategy);
	}
	return &strategy->priorities[thread];
}

static unsigned int pick(struct chooser *chooser, struct search_trial *trial)
{
	struct strategy *strategy = (struct strategy *)chooser;
	const struct scheduler *s = &trial->drive.scheduler;
	unsigned int best = set_next(&s->runnable, 0);

	if (!trial->outcome->has_started)
		return trial_plain_choice(trial);
	priority_of(strategy, s->nr_threads);
	set_for_each(number, &s->runnable) {
		if (strategy->priorities[number] > strategy->priorities[best])
			best = number;
	}
	set_for_each(number, &s->timed) {
		if (strategy->priorities[number] > strategy->priorities[best] &&
		    trial_may_time_out(trial, s->threads[number]))
			best = number;
	}
	return best;
}

static uint64_t limit(struct chooser *chooser, const struct thread *thread)
{
	const struct strategy *strategy = (struct strategy *)chooser;
	uint64_t next = IBUDGET_UNLIMITED;

	for (const struct drop *drop = strategy->drops; drop < strategy->drops + MAX_DROPS;
	     drop++) {
		if (drop->thread == thread->event.thread &&
		    drop->count > thread->event.instructions)
			next = MIN(next, drop->count);
	}
	return next;
}

static void spring(struct strategy *strategy, int64_t *priority, struct stop stop)
{
	struct ambush *ambush = &strategy->ambushes[watch_index(strategy->watch, stop.pc)];

	if (ambush->action == SHUFFLE) {
		*priority = draw(strategy);
	} else if (ambush->action != SPENT && ambush->arrival == stop.ordinal) {
		*priority = --strategy->lowest;
		ambush->action = ambush->action == DROP_FIRST ? SPENT : ambush->action;
	}
}

static void stopped(struct chooser *chooser, struct search_trial *trial, unsigned int thread,
		    struct stop stop)
{
	struct strategy *strategy = (struct strategy *)chooser;
	int64_t *priority = priority_of(strategy, thread);

	(void)trial;
	if (stop.kind == STOP_SITE)
		spring(strategy, priority, stop);
	else if (stop.kind == STOP_WAKE && strategy->shuffles)
		*priority = draw(strategy);
	/* A sleeper may run ahead, but one that polls must let the others get on. */
	else if (stop.kind == STOP_SPIN || stop.kind == STOP_YIELD || stop.kind == STOP_COUNT ||
		 (stop.kind == STOP_EXIT_GROUP && strategy->holds_exit) ||
		 (stop.kind == STOP_TIMEOUT && !below(strategy, 4)))
		*priority = --strategy->lowest;
}

static void plan_drops(struct strategy *strategy, const struct measure *plain)
{
	for (uint64_t i = plain->instructions ? 1 + below(strategy, MAX_DROPS) : 0; i--;) {
		uint64_t moment = below(strategy, plain->instructions);

		for (unsigned int thread = 1; thread < MAX_MEASURED; thread++) {
			uint64_t length = plain->last[thread] - plain->first[thread];

			if (moment < length) {
				strategy->drops[i] =
					(struct drop){ thread, plain->first[thread] + moment + 1 };
				break;
			}
			moment -= length;
		}
	}
}

/*
 * A long run is dear and watches few sites, of the hundreds at which a real program hands buffers
 * from thread to thread. With an equal share for each rank, the few of a high one are soon tried.
 */
static void share_among_ranks(struct strategy *strategy, const struct race_sites *sites)
{
	unsigned int counts[NR_RANKS] = { 0 };

	for (unsigned int i = 0; i < sites->count; i++)
		counts[sites->at[i].rank]++;
	for (unsigned int rank = 0; rank < NR_RANKS; rank++)
		strategy->weights[rank] = MAX_SITES / MAX(counts[rank], 1);
}

static unsigned int weight_of(const struct strategy *strategy, const struct race_site *site)
{
	return watch_index(strategy->watch, site->pc) < 0 ? strategy->weights[site->rank] : 0;
}

static const struct race_site *add_site(struct strategy *strategy, const struct race_sites *sites,
					struct watch *watch)
{
	const struct race_site *site = sites->at;
	uint64_t total = 0, place;

	for (unsigned int i = 0; i < sites->count; i++)
		total += weight_of(strategy, &sites->at[i]);
	for (place = total ? below(strategy, total) : 0; place >= weight_of(strategy, site); site++)
		place -= weight_of(strategy, site);
	watch->pcs[watch->count++] = site->pc;
	return site;
}

/* Mostly an early one, and now and then any. */
static uint64_t choose_arrival(struct strategy *strategy, const struct race_site *site)
{
	uint64_t most = MIN(MAX(site->hits, 1), AMBUSH_PATIENCE), arrival = 1;

	if (!below(strategy, 4))
		return 1 + below(strategy, most);
	while (arrival < most && !below(strategy, 3))
		arrival++;
	return arrival;
}

static void plan_ambushes(struct strategy *strategy, const struct race_sites *sites,
			  struct watch *watch)
{
	uint64_t wanted = 1 + below(strategy, FULL_SPEED_POINTS);

	while (watch->count < MIN(wanted, sites->count)) {
		struct ambush *ambush = &strategy->ambushes[watch->count];

		ambush->arrival = choose_arrival(strategy, add_site(strategy, sites, watch));
		ambush->action = below(strategy, SPENT);
		watch->patience = MAX(watch->patience, ambush->arrival + 1);
	}
}

static struct strategy *allocate(uint64_t seed, struct watch *watch)
{
	struct strategy *strategy = must(malloc(sizeof(*strategy)));

	*strategy = (struct strategy){ .chooser = { pick, limit, stopped },
				       .watch = watch,
				       .random = seed };
	for (unsigned int rank = 0; rank < NR_RANKS; rank++)
		strategy->weights[rank] = rank ? WEIGHT_OF_BARE : 1;
	*watch = (struct watch){ .patience = SHUFFLE_PATIENCE };
	return strategy;
}

struct chooser *strategy_create(enum method method, uint64_t seed, const struct measure *plain,
				const struct race_sites *sites, bool is_profiled,
				struct watch *watch)
{
	struct strategy *strategy = allocate(seed, watch);
	bool is_short = measure_is_short(plain);
	uint64_t percent = below(strategy, 100);

	if (!is_short)
		share_among_ranks(strategy, sites);
	strategy->holds_exit = method == METHOD_MIXED && below(strategy, 2);
	if (method == METHOD_UNIFORM || !sites->count || (is_profiled && !is_short) ||
	    percent < 10) {
		plan_drops(strategy, plain);
	} else if (percent < 55) {
		plan_ambushes(strategy, sites, watch);
	} else {
		strategy->shuffles = true;
		while (watch->count < MIN(sites->count, is_short ? MAX_WATCHED : FULL_SPEED_POINTS))
			add_site(strategy, sites, watch);
	}
	return &strategy->chooser;
}
