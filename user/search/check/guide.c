// SPDX-License-Identifier: GPL-2.0
#include <math.h>

#include "base/random.h"
#include "search/check/guide.h"
#include "target/first_pid.h"

/* A thread's stops at an address that is only watched, before it passes that for a while. */
#define HITS_OF_A_VISIT 2
/* Apart from the process ids of the search's own runs. */
#define FIRST_TOUR 5000

struct errand {
	const struct search *search;
	const struct tour *tour;
	struct subject subject;
};

struct guide {
	struct search_policy policy;
	const struct tour *tour;
	struct symbol_cache *symbols;
	unsigned int leg;
	uint64_t hits; /* of its aim */
	struct switch_point ambush;
	struct bitset set_aside; /* threads that run only if no other can */
};

/* NULL behind the last. */
static const struct leg *leg_of(const struct guide *guide)
{
	const GArray *route = guide->tour->route;

	return route && guide->leg < route->len ? &g_array_index(route, struct leg, guide->leg) :
						  NULL;
}

static void end_leg(struct guide *guide)
{
	guide->leg++;
	guide->hits = 0;
}

/* 0 once the route is over. A leg that cannot be taken is left out. */
static unsigned int follow_route(struct guide *guide, const struct situation *now)
{
	for (const struct leg *leg; (leg = leg_of(guide)); end_leg(guide)) {
		const struct thread *thread = tree_thread(now->model->tree, leg->thread);

		if (thread && (leg->end == LEG_TIMES_OUT ? may_time_out(now, thread) :
							   thread->state == THREAD_RUNNABLE))
			return leg->thread;
	}
	return 0;
}

static unsigned int go_on(const struct guide *guide, const struct situation *now)
{
	const struct bitset *runnable = &now->model->tree->runnable;
	unsigned int current = now->model->current, chosen = 0;

	if (bitset_has(runnable, current) && !bitset_has(&guide->set_aside, current))
		return current;
	bitset_for_each(thread, runnable) {
		if (!bitset_has(&guide->set_aside, thread) &&
		    (!chosen || guide->tour->is_backwards))
			chosen = thread;
	}
	return chosen ?: now->gave_way ? plain_choice(now) : bitset_round(runnable, current);
}

static unsigned int pick(struct search_policy *policy, const struct situation *now)
{
	struct guide *guide = (struct guide *)policy;
	unsigned int chosen = follow_route(guide, now) ?: go_on(guide, now);

	bitset_put(&guide->set_aside, chosen, false);
	if (guide->tour->resume)
		guide->tour->resume(guide->tour->context, guide->symbols,
				    tree_thread(now->model->tree, chosen));
	return chosen;
}

static bool is_at(struct switch_point aim, struct switch_point point)
{
	return aim.kind == point.kind && (aim.kind != SWITCH_SITE || aim.pc == point.pc);
}

static bool has_arrived(struct guide *guide, struct switch_point point)
{
	const struct switch_point *aims = guide->tour->aims;

	if (leg_of(guide))
		return aims && is_at(aims[guide->leg], point) &&
		       ++guide->hits == aims[guide->leg].ordinal;
	if (!is_at(guide->ambush, point) || guide->ambush.ordinal != point.ordinal)
		return false;
	guide->ambush.kind = SWITCH_NONE;
	return true;
}

static void send_signal(const struct situation *now, const struct thread *thread, int number)
{
	struct offers offers =
		switches_offer(now->switches, thread, less(now->allowance, now->delay));

	for (const struct offer *offer = offers.at; offer < offers.at + offers.count; offer++) {
		if (offer->signal.number == number)
			now->switches->interrupts.order = *offer;
	}
}

static void stopped(struct search_policy *policy, const struct situation *now, unsigned int number,
		    struct switch_point point)
{
	struct guide *guide = (struct guide *)policy;
	const struct thread *thread = tree_thread(now->model->tree, number);
	const struct leg *leg = leg_of(guide);
	bool is_held;

	if (guide->tour->visit && thread->state != THREAD_EXITED && point.kind != SWITCH_TIMEOUT)
		guide->tour->visit(guide->tour->context, guide->symbols, thread);
	if (leg &&
	    (leg->thread != number || (point.kind == SWITCH_TIMEOUT && leg->end != LEG_TIMES_OUT)))
		return;
	is_held = has_arrived(guide, point);
	if (is_held && leg && leg->signal)
		send_signal(now, thread, leg->signal);
	/* The others get their chance before the program ends. */
	is_held |= point.kind == SWITCH_SPIN || point.kind == SWITCH_YIELD ||
		   (point.kind == SWITCH_EXIT_GROUP && !guide->tour->aims);
	if (is_held)
		bitset_put(&guide->set_aside, number, true);
	if (leg && (is_held || point.kind <= SWITCH_TIMEOUT))
		end_leg(guide);
}

static void free_policy(struct search_policy *policy)
{
	bitset_free(&((struct guide *)policy)->set_aside);
}

static void watch_for(struct watch *watch, struct switch_point aim)
{
	if (aim.kind != SWITCH_SITE)
		return;
	watch->max_hits = MIN(plus(watch->max_hits, aim.ordinal), INT_MAX);
	if (watch_index(watch, aim.pc) < 0 && watch->count < MAX_WATCHED)
		watch->pcs[watch->count++] = aim.pc;
}

static struct watch watch_of(const struct search *search, const struct tour *tour)
{
	struct watch watch = { .max_hits = HITS_OF_A_VISIT };

	for (unsigned int i = 0; tour->aims && i < tour->route->len; i++)
		watch_for(&watch, tour->aims[i]);
	watch_for(&watch, tour->ambush);
	for (unsigned int i = 0; i < tour->nr_pcs; i++)
		watch_for(&watch, (struct switch_point){ SWITCH_SITE, tour->pcs[i], 0 });
	watch.is_for_signals = tour->route && route_has_signal(tour->route);
	watch.is_stepped = measure_is_short(&search->plain) &&
			   (search->plain.has_spun || watch.count > FULL_SPEED_POINTS);
	return watch;
}

static void do_tour(struct worker *worker, const void *context)
{
	const struct errand *errand = context;
	struct trial trial;
	struct guide guide = { .policy = { .pick = pick, .stopped = stopped, .free = free_policy },
			       .tour = errand->tour,
			       .symbols = &trial.player.target.symbols,
			       .ambush = errand->tour->ambush };

	worker->outcome->watch = watch_of(errand->search, errand->tour);
	trial_begin(&trial, &errand->subject, NULL, worker);
	trial.hurries_spinners = !errand->search->has_busy_spinners;
	trial_play(&trial, &guide.policy);
	trial_end(&trial);
}

unsigned int guide_capacity(const struct search *search)
{
	return measure_is_short(&search->plain) ? MAX_WATCHED : FULL_SPEED_POINTS;
}

/* Programs name files by their pid, so each run has another. */
static bool run_errand(struct search *search, struct worker *worker, job_fn *job,
		       const struct tour *tour)
{
	static uint64_t number = FIRST_TOUR;
	struct errand errand = { search, tour, search->subject };

	errand.subject.first_pid =
		search->pins_ids ? first_pid_for(random_mix(search->seed) / 2 + number++) : 0;
	return pool_run(&search->pool, worker, job, &errand, INFINITY);
}

bool guide_run(struct search *search, struct worker *worker, const struct tour *tour)
{
	return run_errand(search, worker, do_tour, tour);
}

struct lookout_post {
	const struct tour *tour;
	struct symbol_cache *symbols;
	GArray *seen; /* for each thread, a bit for each address that it has been at */
	struct ibudget_point points[FULL_SPEED_POINTS];
};

static void set_points(void *context, const struct thread *thread, struct ibudget_request *request)
{
	struct lookout_post *post = context;
	unsigned int seen = *array_at(post->seen, unsigned int, thread->event.thread);

	request->points = (uintptr_t)post->points;
	for (unsigned int i = 0; i < post->tour->nr_pcs; i++) {
		if (!(seen >> i & 1))
			post->points[request->nr_points++] =
				(struct ibudget_point){ post->tour->pcs[i], 1 };
	}
}

static void see_point(void *context, const struct thread *thread)
{
	struct lookout_post *post = context;

	for (unsigned int i = 0; thread->state == THREAD_RUNNABLE && i < post->tour->nr_pcs; i++) {
		if (thread->event.pc != post->tour->pcs[i])
			continue;
		*array_at(post->seen, unsigned int, thread->event.thread) |= 1U << i;
		post->tour->visit(post->tour->context, post->symbols, thread);
	}
}

static void do_watch(struct worker *worker, const void *context)
{
	const struct errand *errand = context;
	g_autoptr(GArray) seen = array_new(unsigned int);
	struct trial trial;
	struct lookout_post post = { errand->tour, &trial.player.target.symbols, .seen = seen };
	struct observer observer = { set_points, see_point, &post };

	worker->outcome->watch = (struct watch){ 0 };
	trial_begin(&trial, &errand->subject, NULL, worker);
	trial.player.runner.observer = &observer;
	trial_play(&trial, NULL);
	trial_end(&trial);
}

void guide_watch_throughout(struct search *search, struct worker *worker, const struct tour *tour)
{
	run_errand(search, worker, do_watch, tour);
}
