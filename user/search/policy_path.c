// SPDX-License-Identifier: GPL-2.0
#include "base/random.h"
#include "search/policy_path.h"
#include "search/spinners.h"

struct path_policy {
	struct search_policy policy;
	GArray *path;
	size_t next; /* deviation */
	uint64_t budget;
	struct passage *passage;
	uint64_t seen[NR_PRICES]; /* alternatives since the latest deviation */
	uint64_t history;

	enum {
		GOES_ON,
		MAY_BE_PREEMPTED,
		HAS_STOPPED, /* or gives way */
	} current;
	unsigned int woken; /* by a timeout of its choice, and so the next to run; or 0 */
	struct bitset resting; /* have given way since a thread last blocked, exited or woke one */
	unsigned int spinner;
	uint64_t digest; /* of memory, at the latest spin of that thread's in this turn */
};

/* Comes to the next alternative. Returns whether the run is to take it. */
static bool deviates(struct path_policy *own, enum price price)
{
	const struct deviation *wanted = &g_array_index(own->path, struct deviation, own->next);
	struct passage *passage = own->passage;

	if (price == PRICE_PAID && !own->budget)
		return false;
	own->history = random_mix(own->history + price) + 1;
	if (own->next == own->path->len) {
		passage->passed[price].count++;
		passage->passed[price].sum_of_marks += own->history;
		return false;
	}
	if (wanted->price != price || own->seen[price]++ != wanted->index)
		return false;
	memset(own->seen, 0, sizeof(own->seen));
	own->budget -= price == PRICE_PAID;
	if (++own->next == own->path->len)
		passage->mark = own->history;
	return true;
}

static unsigned int first_awake(const struct path_policy *own, const struct situation *now)
{
	const struct bitset *runnable = &now->model->tree->runnable;
	unsigned int number = now->model->current;

	for (unsigned int i = 0; i < runnable->count; i++) {
		number = bitset_round(runnable, number);
		if (!bitset_has(&own->resting, number))
			return number;
	}
	return 0;
}

static unsigned int choose(struct path_policy *own, const struct situation *now,
			   unsigned int standard, bool is_free)
{
	tree_for_each(thread, now->model->tree) {
		unsigned int number = thread->event.thread;
		bool can_run = thread->state == THREAD_RUNNABLE;
		bool costs_nothing = is_free && can_run && !bitset_has(&own->resting, number);

		if (number != standard && (can_run || may_time_out(now, thread)) &&
		    deviates(own, costs_nothing ? PRICE_FREE : PRICE_PAID))
			return number;
	}
	return standard;
}

static unsigned int pick(struct search_policy *policy, const struct situation *now)
{
	struct path_policy *own = (struct path_policy *)policy;
	const struct bitset *runnable = &now->model->tree->runnable;
	unsigned int chosen = now->model->current;

	if (!now->switches->has_started)
		chosen = plain_choice(now);
	else if (bitset_has(runnable, own->woken))
		chosen = own->woken;
	else if (own->current == HAS_STOPPED || !bitset_has(runnable, chosen))
		chosen = choose(own, now, first_awake(own, now) ?: plain_choice(now), true);
	else if (own->current == MAY_BE_PREEMPTED)
		chosen = choose(own, now, chosen, false);
	own->woken = bitset_has(runnable, chosen) ? 0 : chosen;
	own->current = GOES_ON;
	own->spinner = chosen == own->spinner ? chosen : 0;
	now->switches->forgoes_steps = !own->budget;
	return chosen;
}

/* The registers of a loop can come round while it makes its way in memory. */
static bool spins(struct path_policy *own, const struct situation *now, const struct thread *thread)
{
	uint64_t before = own->spinner == thread->event.thread ? own->digest : 0;

	if (!now->switches->came_round) {
		own->passage->has_guessed = true;
		return true;
	}
	own->spinner = thread->event.thread;
	own->digest = spinners_digest(&thread->memory) | 1;
	return own->digest == before;
}

/* Where only a signal can end a spin, the first that there is comes at no cost. */
static void consider_signals(struct path_policy *own, const struct situation *now,
			     const struct thread *thread, bool is_stuck)
{
	struct offers offers = { 0 };

	if (own->budget || is_stuck)
		offers = switches_offer(now->switches, thread, less(now->allowance, now->delay));
	own->passage->most_offers = MAX(own->passage->most_offers, offers.count);
	if (offers.count && is_stuck)
		now->switches->interrupts.order = offers.at[0];
	for (unsigned int i = is_stuck; i < offers.count; i++) {
		if (deviates(own, PRICE_PAID)) {
			now->switches->interrupts.order = offers.at[i];
			return;
		}
	}
}

static void stopped(struct search_policy *policy, const struct situation *now, unsigned int number,
		    struct switch_point point)
{
	struct path_policy *own = (struct path_policy *)policy;
	const struct thread *thread = tree_thread(now->model->tree, number);
	bool is_spin = point.kind == SWITCH_SPIN && spins(own, now, thread);
	bool has_stopped = point.kind == SWITCH_BLOCK || point.kind == SWITCH_EXIT;

	/* Where in its lap a spin is caught may be up to real time. */
	own->history = random_mix(random_mix(own->history + number) + point.kind) +
		       (point.kind == SWITCH_SPIN ? 0 : point.pc);
	if (has_stopped || point.kind == SWITCH_WAKE || point.kind == SWITCH_TIMEOUT)
		bitset_free(&own->resting);
	if (point.kind == SWITCH_TIMEOUT)
		return;
	if (is_spin || point.kind == SWITCH_YIELD)
		bitset_put(&own->resting, number, true);
	if (has_stopped || is_spin || point.kind == SWITCH_YIELD)
		own->current = HAS_STOPPED;
	else
		own->current =
			scope_has(&now->switches->scope, thread) ? MAY_BE_PREEMPTED : GOES_ON;
	consider_signals(own, now, thread, is_spin && now->model->tree->nr_alive == 1);
}

static void free_policy(struct search_policy *policy)
{
	struct path_policy *own = (struct path_policy *)policy;

	bitset_free(&own->resting);
	g_array_unref(own->path);
	g_free(own);
}

struct search_policy *policy_path(GArray *path, uint64_t budget, struct passage *passage)
{
	struct path_policy own = { .policy = { pick, NULL, stopped, free_policy },
				   .path = path,
				   .budget = budget,
				   .passage = passage };

	*passage = (struct passage){ 0 };
	return g_memdup2(&own, sizeof(own));
}
