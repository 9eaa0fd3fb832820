// SPDX-License-Identifier: GPL-2.0
/*
 * The schedules form a tree: a run's children each take one of the alternatives that it has passed
 * behind its own last deviation. A run only counts those, so memory grows with the runs that are over.
 * Results are taken in order, and so the number of jobs changes nothing.
 */
#include <sys/mman.h>
#include <sys/wait.h>

#include "base/error.h"
#include "base/file.h"
#include "base/log.h"
#include "base/number.h"
#include "base/random.h"
#include "base/text.h"
#include "race/footprints.h"
#include "race/scan.h"
#include "search/bounds/exhaust.h"
#include "search/bounds/policy_path.h"
#include "target/first_pid.h"

#define PROGRESS_SECONDS 0.25
#define MOST_HITS 20000

/* The children of one run that have the same price. */
struct family {
	struct family *elders; /* that the run itself is of, or NULL for the first run */
	uint64_t parent; /* its index among those */
	enum price price;
	struct alternatives left; /* less those that are over */
	uint64_t count, started;
};

struct slot {
	struct family *family; /* NULL for the first run */
	uint64_t index;
	struct passage passage;
	enum cut cut;
};

struct walk {
	struct search *search;
	struct exhaustion *result;
	struct watch watch;
	struct slot *slots; /* for each worker, and shared with it */
	GPtrArray *families;
	GQueue due, later; /* with @paid deviations, and with one more */
	uint64_t paid;
	uint64_t known; /* schedules, tried or not */
};

static bool is_at_sites(const struct walk *walk)
{
	return !walk->search->subject.bounds->nr_functions;
}

static struct slot *slot_of(const struct walk *walk, uint64_t run)
{
	return &walk->slots[(run - 1) % walk->search->jobs];
}

static struct worker *worker_of(const struct walk *walk, uint64_t run)
{
	return walk->search->workers[(run - 1) % walk->search->jobs];
}

static GArray *path_to(const struct slot *slot)
{
	GArray *path = array_new(struct deviation);
	uint64_t index = slot->index;

	for (const struct family *family = slot->family; family; family = family->elders) {
		g_array_prepend_val(path, ((struct deviation){ family->price, index }));
		index = family->parent;
	}
	return path;
}

/* With no preemption to place, it does not matter where one could be. */
static enum cut cut_of(const struct walk *walk, const struct trial *trial, const struct slot *slot)
{
	/* By branches its measure is a guess, but all that was profiled has been counted. */
	bool is_long = !measure_is_short(&trial->outcome->measure) ||
		       (walk->search->clock == BY_BRANCHES &&
			trial->now.model->tree->instructions > SHORT_RUN);

	if (slot->family && !slot->passage.mark)
		return CUT_UNREPEATABLE;
	if (walk->result->bound && trial->switches.scope.is_cut)
		return CUT_STEPS;
	if (walk->result->bound && is_at_sites(walk) && is_long)
		return CUT_LONG_RUN;
	if (walk->result->bound && trial->switches.has_dropped_sites)
		return CUT_HITS;
	if (walk->result->bound &&
	    slot->passage.most_offers >= (is_at_sites(walk) ? 1 : MAX_OFFERS))
		return CUT_SIGNALS;
	if (trial->has_outlasted_policy)
		return CUT_STARVED;
	return slot->passage.has_guessed ? CUT_SPIN : CUT_NONE;
}

/* Makes the run that has just been started. As in any search, each has a pid of its own. */
static void do_path(struct worker *worker, const void *context)
{
	const struct walk *walk = context;
	const struct search *search = walk->search;
	struct slot *slot = slot_of(walk, search->started);
	bool is_short = measure_is_short(&search->plain);
	struct subject subject = search->subject;
	struct trial trial;

	subject.first_pid = search->pins_ids ?
				    first_pid_for(random_mix(search->seed) / 2 + search->started) :
				    0;
	worker->outcome->watch = walk->watch;
	if (trial_begin(&trial, &subject, NULL, worker) && walk->watch.is_stepped)
		trial.switches.scan = race_scan_begin(&trial.player.target, search->seed, is_short);
	trial_play(&trial, policy_path(path_to(slot), walk->result->bound, &slot->passage));
	slot->cut = cut_of(walk, &trial, slot);
	trial_end(&trial);
}

static void note_cut(struct walk *walk, enum cut cut)
{
	walk->result->cut = walk->result->cut ?: cut;
}

static void add_site(struct walk *walk, uint64_t pc)
{
	struct watch *watch = &walk->watch;
	bool is_short = measure_is_short(&walk->search->plain);

	if (!pc || watch_index(watch, pc) >= 0)
		return;
	if (watch->count < (is_short ? MAX_WATCHED : FULL_SPEED_POINTS))
		watch->pcs[watch->count++] = pc;
	else
		note_cut(walk, is_short ? CUT_SITES : CUT_LONG_RUN);
}

/* Returns whether it has any that the runs so far have not stopped at. */
static bool add_sites(struct walk *walk, const struct race_sites *sites)
{
	unsigned int before = walk->watch.count;

	for (unsigned int rank = NR_RANKS; walk->result->bound && is_at_sites(walk) && rank--;) {
		for (unsigned int i = 0; i < sites->count; i++) {
			if (sites->at[i].rank == rank && !sites->at[i].is_inner)
				add_site(walk, sites->at[i].pc);
		}
	}
	return walk->watch.count > before;
}

static void plan_watch(struct walk *walk)
{
	const struct search *search = walk->search;
	const struct bounds *bounds = search->subject.bounds;
	bool has_sites = walk->result->bound && is_at_sites(walk);

	walk->watch = (struct watch){ .max_hits = MOST_HITS,
				      .is_stepped = has_sites && measure_is_short(&search->plain),
				      .is_for_signals = true,
				      .max_steps = walk->result->bound ? UINT64_MAX : 0 };
	add_sites(walk, &search->sites);
	if (!has_sites || !search->subject.has_signals || !bounds_have_timely_signals(bounds))
		return;
	note_cut(walk, CUT_SIGNALS);
	array_for_each(const struct spot, target, bounds->targets)
		add_site(walk, target->pc);
}

static void start(struct walk *walk, struct family *family)
{
	struct search *search = walk->search;
	uint64_t run = ++search->started;

	*slot_of(walk, run) = (struct slot){ family, .index = family ? family->started++ : 0 };
	pool_start(&search->pool, worker_of(walk, run), do_path, walk);
}

static enum cut limit_reached(const struct search *search)
{
	if (search->started >= search->max_runs)
		return CUT_RUNS;
	if (search->max_seconds && monotonic_seconds() - search->start >= search->max_seconds)
		return CUT_TIME;
	return CUT_NONE;
}

static void start_runs(struct walk *walk)
{
	struct search *search = walk->search;

	if (search->started == search->runs && !walk->due.length && walk->later.length) {
		walk->due = walk->later;
		walk->later = (GQueue)G_QUEUE_INIT;
		walk->paid++;
	}
	if (!walk->known && !limit_reached(search)) {
		walk->known = 1;
		start(walk, NULL);
	}
	while (search->started < search->runs + search->jobs && walk->due.length &&
	       !limit_reached(search)) {
		struct family *family = g_queue_peek_head(&walk->due);

		start(walk, family);
		if (family->started == family->count)
			g_queue_pop_head(&walk->due);
	}
}

static void forget_tree(struct walk *walk)
{
	pool_end_jobs(&walk->search->pool);
	walk->search->started = walk->search->runs;
	g_queue_clear(&walk->due);
	g_queue_clear(&walk->later);
	g_ptr_array_set_size(walk->families, 0);
	walk->paid = walk->known = 0;
}

/* Together a run's children must have come the very way that it came. */
static void grow_tree(struct walk *walk, const struct slot *slot)
{
	struct family *own = slot->family;

	note_cut(walk, slot->cut);
	if (own) {
		own->left.sum_of_marks -= slot->passage.mark;
		if (!--own->left.count && own->left.sum_of_marks)
			note_cut(walk, CUT_UNREPEATABLE);
	}
	for (enum price price = 0; price < NR_PRICES; price++) {
		struct alternatives passed = slot->passage.passed[price];
		struct family family = { own, slot->index, price, passed, .count = passed.count };

		if (!passed.count)
			continue;
		g_ptr_array_add(walk->families, g_memdup2(&family, sizeof(family)));
		g_queue_push_tail(price == PRICE_FREE ? &walk->due : &walk->later,
				  g_ptr_array_index(walk->families, walk->families->len - 1));
		walk->known += passed.count;
	}
	walk->result->schedules++;
}

/* A run that has diverged leaves the search with no verdict. Any other error is the search's own. */
static void blame(struct search *search, const struct worker *worker)
{
	const struct outcome *outcome = worker->outcome;

	if (outcome->error_code == ERROR_DIVERGED) {
		search->problem = g_strdup(outcome->error);
	} else if (!*search->pool.error) {
		search->broken = worker;
		error_set(search->pool.error, outcome->error_code ?: ERROR_FAILED, "%s",
			  outcome->error_code ? outcome->error :
						"ibudget failed in a run; see the output above");
	}
}

static bool await_run(struct walk *walk, struct worker *worker)
{
	struct search *search = walk->search;
	bool is_over;

	do {
		is_over = pool_wait(&search->pool, worker, PROGRESS_SECONDS);
		search->seconds = monotonic_seconds() - search->start;
		log_progress("schedule %s of at least %s, with %s preemption%s, %.0f s",
			     GROUPED(walk->result->schedules + 1), GROUPED(walk->known),
			     GROUPED(walk->paid), PLURAL(walk->paid), search->seconds);
	} while (!is_over && !pool_is_stopped(&search->pool));
	if (is_over && worker->wait_status)
		blame(search, worker);
	return is_over && !worker->wait_status;
}

static void take(struct search *search, const struct outcome *outcome)
{
	search->runs++;
	search->instructions += outcome->measure.instructions;
	search->nr_threads = MAX(search->nr_threads, outcome->nr_threads);
	for (unsigned int i = 0; i < outcome->sites.count; i++)
		race_sites_add(&search->sites, outcome->sites.at[i]);
}

static struct worker *go_through(struct walk *walk)
{
	struct search *search = walk->search;

	while (!pool_is_stopped(&search->pool)) {
		struct worker *oldest = worker_of(walk, search->runs + 1);

		start_runs(walk);
		if (search->started == search->runs) {
			walk->result->is_over = walk->known && !walk->due.length;
			note_cut(walk, walk->result->is_over ? CUT_NONE : limit_reached(search));
			return NULL;
		}
		if (!await_run(walk, oldest))
			break;
		take(search, oldest->outcome);
		if (outcome_is_failure(oldest->outcome)) {
			walk->result->cut = CUT_FAILURE;
			return oldest;
		}
		if (add_sites(walk, &oldest->outcome->sites)) {
			forget_tree(walk);
			walk->result->schedules = 0;
		} else {
			grow_tree(walk, slot_of(walk, search->runs));
		}
	}
	note_cut(walk, CUT_STOPPED);
	return NULL;
}

struct worker *exhaust(struct search *search, struct exhaustion *exhaustion)
{
	size_t size = search->jobs * sizeof(struct slot);
	struct walk walk = { search, exhaustion, .slots = shared_memory(size),
			     .families = g_ptr_array_new_with_free_func(g_free) };
	struct worker *failed;

	plan_watch(&walk);
	failed = go_through(&walk);
	exhaustion->sites = walk.watch.count;
	if (failed)
		search->subject.first_pid = failed->outcome->first_pid;
	forget_tree(&walk);
	g_ptr_array_unref(walk.families);
	munmap(walk.slots, size);
	return failed;
}
