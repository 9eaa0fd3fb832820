// SPDX-License-Identifier: GPL-2.0
/*
 * Deciding a run by priorities, which a seed changes at sites or at random counts.
 * The thread of the highest priority runs. Each run has one of four plans:
 *
 *   duel     a thread draws a priority at each site, and again when a rival makes its access
 *            (partial order sampling: Yuan, Yang and Gu, CAV 2018)
 *   ambush   at a few sites, the first or every thread drops to the lowest at its Kth arrival
 *   relapse  one thread drops at a site, and comes back on top after some rival's access, while
 *            what it has read is stale and the rival is not yet done
 *   PCT      threads drop at a few random counts (Burckhardt et al., ASPLOS 2010), so that no bug
 *            depends on the profile having seen it
 */
#include "base/random.h"
#include "search/situation.h"

#define MAX_DROPS 3
#define DUEL_MAX_HITS 16
#define AMBUSH_MAX_HITS 256
#define WEIGHT_OF_BARE 4
#define RIVALS_PER_RELAPSE 4 /* on average */
#define HIGHEST_DRAW ((int64_t)INT32_MAX)

enum plan {
	PLAN_PCT,
	PLAN_AMBUSH,
	PLAN_RELAPSE,
	PLAN_DUEL,
};

static const unsigned int percent_of[] = { 8, 27, 20, 45 };

enum action {
	REDRAW,
	DROP_FIRST,
	DROP_EVERY,
	PASS,
};

/* What happens at a watched site. */
struct post {
	enum action action;
	uint64_t arrival;
	uint64_t words;
};

struct drop {
	unsigned int thread;
	uint64_t count;
};

struct contender {
	int64_t priority; /* negative once it has dropped */
	uint64_t words; /* of the site that it waits in front of, or 0 */
};

struct strategy {
	struct search_policy policy;
	struct watch *watch;
	uint64_t random;
	enum plan plan;
	GArray *threads; /* by number */
	int64_t lowest;
	unsigned int weights[NR_RANKS]; /* of a site */
	struct post posts[MAX_WATCHED];
	struct drop drops[MAX_DROPS];
	bool holds_exit;
};

static uint64_t below(struct strategy *strategy, uint64_t bound)
{
	return random_below(&strategy->random, bound);
}

static int64_t draw(struct strategy *strategy)
{
	return 1 + (int64_t)below(strategy, HIGHEST_DRAW);
}

static int64_t draw_on_top(struct strategy *strategy)
{
	return HIGHEST_DRAW + draw(strategy);
}

/* A duel decides nothing until each new thread has come to a site. */
static struct contender *contender_of(struct strategy *strategy, unsigned int thread)
{
	while (strategy->threads->len <= thread) {
		struct contender contender = { .priority = strategy->plan == PLAN_DUEL ?
								   draw_on_top(strategy) :
								   draw(strategy) };

		g_array_append_val(strategy->threads, contender);
	}
	return &g_array_index(strategy->threads, struct contender, thread);
}

static unsigned int pick(struct search_policy *policy, const struct situation *now)
{
	struct strategy *strategy = (struct strategy *)policy;
	const struct tree *tree = now->model->tree;
	unsigned int best = bitset_next(&tree->runnable, 0);
	const struct contender *contenders;

	if (!now->switches->has_started)
		return plain_choice(now);
	contender_of(strategy, tree->nr_threads);
	contenders = contender_of(strategy, 0);
	bitset_for_each(number, &tree->runnable) {
		if (contenders[number].priority > contenders[best].priority)
			best = number;
	}
	bitset_for_each(number, &now->model->waits.timed) {
		if (contenders[number].priority > contenders[best].priority &&
		    may_time_out(now, tree_thread(tree, number)))
			best = number;
	}
	return best;
}

static uint64_t limit(struct search_policy *policy, const struct thread *thread)
{
	const struct strategy *strategy = (struct strategy *)policy;
	uint64_t next = IBUDGET_UNLIMITED;

	for (const struct drop *drop = strategy->drops; drop < strategy->drops + MAX_DROPS;
	     drop++) {
		if (drop->thread == thread->event.thread && drop->count > thread->count)
			next = MIN(next, drop->count);
	}
	return next;
}

/* @mover has made the access that it waited in front of, if any. */
static void stir_rivals(struct strategy *strategy, struct contender *mover)
{
	uint64_t words = mover->words;

	mover->words = 0;
	if (!words)
		return;
	array_for_each(struct contender, other, strategy->threads) {
		if (!(other->words & words))
			continue;
		if (strategy->plan == PLAN_DUEL)
			other->priority = draw(strategy);
		else if (strategy->plan == PLAN_RELAPSE && other->priority < 0 &&
			 !below(strategy, RIVALS_PER_RELAPSE))
			other->priority = draw_on_top(strategy);
	}
}

static void arrive(struct strategy *strategy, struct contender *mover, struct switch_point point)
{
	struct post *post = &strategy->posts[watch_index(strategy->watch, point.pc)];

	mover->words = post->words;
	if (post->action == REDRAW) {
		mover->priority = draw(strategy);
	} else if (post->action != PASS && post->arrival == point.ordinal) {
		mover->priority = --strategy->lowest;
		post->action = post->action == DROP_FIRST ? PASS : post->action;
	}
}

static void stopped(struct search_policy *policy, const struct situation *now __always_unused,
		    unsigned int thread, struct switch_point point)
{
	struct strategy *strategy = (struct strategy *)policy;
	struct contender *mover = contender_of(strategy, thread);

	stir_rivals(strategy, mover);
	if (point.kind == SWITCH_SITE)
		arrive(strategy, mover, point);
	else if (point.kind == SWITCH_WAKE && strategy->plan == PLAN_DUEL)
		mover->priority = draw_on_top(strategy);
	else if (point.kind == SWITCH_BLOCK && strategy->plan == PLAN_DUEL)
		mover->priority = draw(strategy);
	/* A sleeper may run ahead, but one that polls must let the others get on. */
	else if (point.kind == SWITCH_SPIN || point.kind == SWITCH_YIELD ||
		 point.kind == SWITCH_COUNT ||
		 (point.kind == SWITCH_EXIT_GROUP && strategy->holds_exit) ||
		 (point.kind == SWITCH_TIMEOUT && !below(strategy, 4)))
		mover->priority = --strategy->lowest;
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
static void weigh_ranks(struct strategy *strategy, const struct race_sites *sites, bool is_short)
{
	unsigned int counts[NR_RANKS] = { 0 };

	for (unsigned int i = 0; i < sites->count; i++)
		counts[sites->at[i].rank]++;
	for (unsigned int rank = 0; rank < NR_RANKS; rank++) {
		if (is_short)
			strategy->weights[rank] = rank ? WEIGHT_OF_BARE : 1;
		else
			strategy->weights[rank] = MAX_SITES / MAX(counts[rank], 1);
	}
}

static unsigned int weight_of(const struct strategy *strategy, const struct race_site *site)
{
	return watch_index(strategy->watch, site->pc) < 0 ? strategy->weights[site->rank] : 0;
}

/* Among those that are not yet watched. There must be one. */
static const struct race_site *choose_site(struct strategy *strategy,
					   const struct race_sites *sites)
{
	const struct race_site *site = sites->at;
	uint64_t total = 0, place;

	for (unsigned int i = 0; i < sites->count; i++)
		total += weight_of(strategy, &sites->at[i]);
	for (place = total ? below(strategy, total) : 0; place >= weight_of(strategy, site); site++)
		place -= weight_of(strategy, site);
	return site;
}

/* Mostly an early one, and now and then any. */
static uint64_t choose_arrival(struct strategy *strategy, const struct race_site *site)
{
	uint64_t most = MIN(MAX(site->hits, 1), AMBUSH_MAX_HITS), arrival = 1;

	if (!below(strategy, 4))
		return 1 + below(strategy, most);
	while (arrival < most && !below(strategy, 3))
		arrival++;
	return arrival;
}

static void add_post(struct strategy *strategy, const struct race_sites *sites, enum action action)
{
	const struct race_site *site = choose_site(strategy, sites);
	struct watch *watch = strategy->watch;
	uint64_t arrival = 0;

	if (action == DROP_FIRST || action == DROP_EVERY)
		arrival = choose_arrival(strategy, site);
	watch->max_hits = MAX(watch->max_hits, arrival + 1);
	strategy->posts[watch->count] = (struct post){ action, arrival, site->words };
	watch->pcs[watch->count++] = site->pc;
}

static void plan_posts(struct strategy *strategy, const struct race_sites *sites, bool is_short)
{
	uint64_t wanted = is_short ? MAX_WATCHED : FULL_SPEED_POINTS;

	weigh_ranks(strategy, sites, is_short);
	if (strategy->plan == PLAN_AMBUSH)
		wanted = 1 + below(strategy, FULL_SPEED_POINTS);
	while (strategy->watch->count < MIN(wanted, sites->count)) {
		if (strategy->plan == PLAN_AMBUSH)
			add_post(strategy, sites, below(strategy, PASS));
		else if (strategy->plan == PLAN_RELAPSE)
			add_post(strategy, sites, strategy->watch->count ? PASS : DROP_FIRST);
		else
			add_post(strategy, sites, REDRAW);
	}
}

static enum plan choose_plan(struct strategy *strategy)
{
	uint64_t percent = below(strategy, 100);
	enum plan plan = 0;

	while (percent >= percent_of[plan])
		percent -= percent_of[plan++];
	return plan;
}

static void free_policy(struct search_policy *policy)
{
	g_array_unref(((struct strategy *)policy)->threads);
	g_free(policy);
}

struct search_policy *policy_priority(enum method method, uint64_t seed,
				      const struct measure *plain, const struct race_sites *sites,
				      bool is_profiled, struct watch *watch)
{
	struct strategy *strategy = g_new(struct strategy, 1);
	bool is_short = measure_is_short(plain);

	*watch = (struct watch){ .max_hits = DUEL_MAX_HITS };
	*strategy = (struct strategy){ { pick, limit, stopped, free_policy },
				       watch,
				       seed,
				       .plan = PLAN_PCT,
				       .threads = array_new(struct contender) };
	strategy->holds_exit = method == METHOD_MIXED && below(strategy, 2);
	if (method == METHOD_MIXED && sites->count && (is_short || !is_profiled))
		strategy->plan = choose_plan(strategy);
	if (strategy->plan == PLAN_PCT)
		plan_drops(strategy, plain);
	else
		plan_posts(strategy, sites, is_short);
	watch->is_stepped =
		is_short && (is_profiled || plain->has_spun || strategy->plan == PLAN_PCT ||
			     watch->count > FULL_SPEED_POINTS);
	return &strategy->policy;
}
