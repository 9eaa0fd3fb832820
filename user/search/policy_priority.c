// SPDX-License-Identifier: GPL-2.0
/* Deciding a run by a plan: its contest hears of each switch point, and says who runs next. */
#include "base/random.h"
#include "plan/kind_counts.h"
#include "search/policy_priority.h"

#define TIMEOUTS_PER_DROP 4 /* on average */

G_STATIC_ASSERT(MAX_POSTS <= MAX_WATCHED);
G_STATIC_ASSERT(IBUDGET_UNLIMITED == UINT64_MAX);

struct priority_policy {
	struct search_policy policy;
	struct plan plan;
	struct contest *contest;
	GArray *arrivals; /* of each thread at each post */
	struct drops drops;
	uint64_t random;
	unsigned int nr_threads; /* at the latest switch point */
};

static void arrive(struct priority_policy *own, unsigned int thread, int post)
{
	uint32_t *arrivals =
		array_at(own->arrivals, uint32_t, (size_t)thread * own->plan.stage.count + post);

	contest_arrive(own->contest, thread, post, ++*arrivals);
}

/* A thread that begins or wakes up right at a site does not stop there, so it is taken to have. */
static void catch_up(struct priority_policy *own, const struct tree *tree)
{
	tree_for_each_in(thread, tree, &tree->runnable) {
		const struct contender *contender =
			contest_thread(own->contest, thread->event.thread);
		int post = contender->post == NO_POST && contender->priority >= 0 ?
				   stage_post(&own->plan.stage, thread->event.pc) :
				   NO_POST;

		if (post != NO_POST)
			arrive(own, thread->event.thread, post);
	}
}

static unsigned int pick(struct search_policy *policy, const struct situation *now)
{
	struct contest *contest = ((struct priority_policy *)policy)->contest;
	const struct tree *tree = now->model->tree;
	unsigned int best = bitset_next(&tree->runnable, 0);
	const struct contender *contenders;

	if (!now->switches->has_started)
		return plain_choice(now);
	contest_thread(contest, tree->nr_threads);
	catch_up((struct priority_policy *)policy, tree);
	contenders = contest_thread(contest, 0);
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
	return drops_next(&((struct priority_policy *)policy)->drops, thread->event.thread,
			  thread->count);
}

/* A sleeper may run ahead, but one that polls must let the others get on. */
static bool makes_drop(struct priority_policy *own, enum switch_kind kind)
{
	return kind == SWITCH_COUNT || (kind == SWITCH_EXIT_GROUP && own->plan.holds_exit) ||
	       (kind == SWITCH_TIMEOUT && !random_below(&own->random, TIMEOUTS_PER_DROP));
}

static void stopped(struct search_policy *policy, const struct situation *now, unsigned int thread,
		    struct switch_point point)
{
	struct priority_policy *own = (struct priority_policy *)policy;
	int post = point.kind == SWITCH_SITE ? stage_post(&own->plan.stage, point.pc) : NO_POST;
	bool has_spawned = now->model->tree->nr_threads > own->nr_threads;
	struct contest *contest = own->contest;

	own->nr_threads = now->model->tree->nr_threads;
	if (post != NO_POST)
		arrive(own, thread, post);
	else if (point.kind == SWITCH_WAKE)
		contest_stop(contest, thread, has_spawned ? STOP_SPAWN : STOP_WAKE);
	else if (point.kind == SWITCH_BLOCK)
		contest_stop(contest, thread, STOP_BLOCK);
	else if (point.kind == SWITCH_SPIN || point.kind == SWITCH_YIELD)
		contest_spin(contest, thread);
	else if (makes_drop(own, point.kind))
		contest_drop(contest, contest_move(contest, thread));
	else
		contest_move(contest, thread);
}

static void free_policy(struct search_policy *policy)
{
	contest_free(((struct priority_policy *)policy)->contest);
	g_array_unref(((struct priority_policy *)policy)->arrivals);
	g_free(policy);
}

struct setting setting_of(enum method method, const struct measure *plain)
{
	return (struct setting){ method == METHOD_MIXED, measure_is_short(plain),
				 plain->instructions };
}

struct search_policy *policy_of_plan(const struct plan *plan, const struct measure *plain,
				     bool is_profiled, struct watch *watch)
{
	struct priority_policy *own = g_new0(struct priority_policy, 1);

	own->policy = (struct search_policy){ pick, limit, stopped, free_policy };
	own->plan = *plan;
	own->contest =
		contest_begin(plan->kind, &own->plan.stage, &own->plan.precedent, plan->seed);
	own->random = ~plan->seed;
	own->nr_threads = 1;
	own->arrivals = array_new(uint32_t);
	if (plan->kind == &plan_counts)
		own->drops = drops_choose(plain->first, plain->last, MAX_MEASURED,
					  plain->instructions, &own->random);
	*watch = (struct watch){ .count = plan->stage.count, .max_hits = own->contest->max_hits };
	for (unsigned int i = 0; i < watch->count; i++)
		watch->pcs[i] = plan->stage.posts[i].pc;
	watch->is_stepped = measure_is_short(plain) &&
			    (is_profiled || plain->has_spun || plan->kind == &plan_counts ||
			     watch->count > FULL_SPEED_POINTS);
	return &own->policy;
}

struct search_policy *policy_priority(enum method method, uint64_t seed,
				      const struct measure *plain, const struct race_sites *sites,
				      bool is_profiled, struct watch *watch)
{
	struct plan plan = { 0 };

	plan_draw(&plan, setting_of(method, plain), seed, sites, is_profiled);
	return policy_of_plan(&plan, plain, is_profiled, watch);
}
