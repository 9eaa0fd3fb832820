// SPDX-License-Identifier: GPL-2.0
/* Drive the state machine through every short history of a thread, and many long ones. */

#include <kunit/test.h>
#include <linux/prandom.h>
#include <linux/sched.h>

#include "sim.h"

#define MAX_DEPTH 5
#define SEEDS 1200
#define EVENTS_PER_SEED 1000

#define COUNTING_STOPS                                                                             \
	(BIT(IBUDGET_EVENT_EXPIRED) | BIT(IBUDGET_EVENT_OVERSHOT) | BIT(IBUDGET_EVENT_LOST) |      \
	 BIT(IBUDGET_EVENT_EXEC))
#define LASTING_STOPS                                                                              \
	(COUNTING_STOPS | BIT(IBUDGET_EVENT_WOKE) | BIT(IBUDGET_EVENT_WOKEN) |                     \
	 BIT(IBUDGET_EVENT_SYSCALL) | BIT(IBUDGET_EVENT_RETURNED))

#define BRANCH_EVENTS                                                                              \
	(BIT(SIM_BRANCH) | BIT(SIM_BRANCH_TO_ANCHOR) | BIT(SIM_INSTRUCTION_TO_ANCHOR) |            \
	 BIT(SIM_WANT_HOLD))
#define UNCOUNTED(...)                                                                             \
	{                                                                                          \
		1, 0, IBUDGET_ENGINE_NONE, false, __VA_ARGS__                                      \
	}
#define ANY_EVENT IBUDGET_BRANCHES_AMD

struct search {
	struct kunit *test;
	int depth;
	unsigned long events; /* a bit for each that may happen */
	u8 history[MAX_DEPTH];
	unsigned long histories;
	unsigned long stops;
};

static void explore(struct search *search, const struct sim *from, int depth)
{
	enum sim_event event;

	if (from->fault)
		KUNIT_FAIL_AND_ABORT(search->test, "%s, after the events %*ph", from->fault, depth,
				     search->history);
	if (depth == search->depth || from->gone) {
		search->histories++;
		search->stops |= from->stops;
		return;
	}
	for (event = 0; event < SIM_NR_EVENTS; event++) {
		struct sim next;

		if (!(search->events & BIT(event)) || !ibudget_sim_allows(from, event))
			continue;
		next = *from;
		search->history[depth] = event;
		ibudget_sim_apply(&next, event);
		explore(search, &next, depth + 1);
	}
}

/* Returns the stops that have come. */
static unsigned long explore_from(struct search *search, const struct sim_request *budgets,
				  int count)
{
	struct sim thread;
	int i;

	for (i = 0; i < count; i++) {
		ibudget_sim_init(&thread, &budgets[i]);
		explore(search, &thread, 0);
		kunit_info(search->test, "budget %d passed; %lu histories so far\n", i,
			   search->histories);
		cond_resched();
	}
	return search->stops;
}

static unsigned long explore_all(struct kunit *test, int depth, enum sim_event nr_events)
{
	/* The counter comes in at a count of margin + 3, and so few events can overrun these. */
	static const struct sim_request budgets[] = {
		{ 0, 0, IBUDGET_ENGINE_PMU },	    { 2, 0, IBUDGET_ENGINE_PMU },
		{ 3, 0, IBUDGET_ENGINE_PMU },	    { 4, 0, IBUDGET_ENGINE_PMU },
		{ 4, 1, IBUDGET_ENGINE_PMU },	    { 1, 0, IBUDGET_ENGINE_STEP },
		{ 3, 0, IBUDGET_ENGINE_STEP },	    { 3, 0, IBUDGET_ENGINE_NONE },
		{ 3, 0, IBUDGET_ENGINE_PMU, true }, { 0, 0, IBUDGET_ENGINE_STEP, true },
	};
	struct search search = { test, depth, BIT(nr_events) - 1 };

	return explore_from(&search, budgets, ARRAY_SIZE(budgets));
}

static void every_interleaving_of_counting(struct kunit *test)
{
	unsigned long stops = explore_all(test, MAX_DEPTH, SIM_NR_COUNTING_EVENTS);

	KUNIT_EXPECT_EQ(test, stops, COUNTING_STOPS);
}

static void every_interleaving_with_turns_and_ends(struct kunit *test)
{
	unsigned long stops = explore_all(test, MAX_DEPTH - 1, SIM_NR_INSTRUCTION_EVENTS);

	KUNIT_EXPECT_EQ(test, stops,
			LASTING_STOPS | BIT(IBUDGET_EVENT_DENIED) | BIT(IBUDGET_EVENT_EXITED));
}

static void every_interleaving_of_branches(struct kunit *test)
{
	static const struct sim_request budgets[] = {
		UNCOUNTED(IBUDGET_F_BRANCHES, { 3, 0, 0, ANY_EVENT }),
		UNCOUNTED(IBUDGET_F_BRANCHES, { 3, 0, SIM_ANCHOR, ANY_EVENT }),
		UNCOUNTED(IBUDGET_F_BRANCHES, { 2, 1, SIM_ANCHOR, ANY_EVENT }),
		UNCOUNTED(IBUDGET_F_BRANCHES | IBUDGET_F_LOOSE, { 2, 0, 0, ANY_EVENT }),
		UNCOUNTED(IBUDGET_F_BRANCHES | IBUDGET_F_CALLS, { 1, 0, SIM_ANCHOR }, 1),
	};
	struct search search = { test, MAX_DEPTH,
				 BRANCH_EVENTS | BIT(SIM_INTERRUPT) | BIT(SIM_SYSCALL) |
					 BIT(SIM_SYSCALL_INTERRUPTED) | BIT(SIM_REARM) };

	KUNIT_EXPECT_EQ(test, explore_from(&search, budgets, ARRAY_SIZE(budgets)),
			BIT(IBUDGET_EVENT_EXPIRED) | BIT(IBUDGET_EVENT_OVERSHOT) |
				BIT(IBUDGET_EVENT_INTERRUPTED));
}

static u32 below(struct rnd_state *random, u32 limit)
{
	return prandom_u32_state(random) % limit;
}

static void add_other_limits(struct sim_request *budget, struct rnd_state *random)
{
	static const u32 flags[] = { IBUDGET_F_CALLS, IBUDGET_F_BRANCHES,
				     IBUDGET_F_BRANCHES | IBUDGET_F_CALLS,
				     IBUDGET_F_BRANCHES | IBUDGET_F_LOOSE };

	budget->engine = IBUDGET_ENGINE_PMU + below(random, 3);
	budget->count = budget->count * 4 + 1;
	budget->flags = flags[below(random, ARRAY_SIZE(flags))];
	budget->calls = below(random, 6);
	budget->branches.count = below(random, 20);
	budget->branches.margin = below(random, 6);
	budget->branches.event = below(random, 4) ? ANY_EVENT : IBUDGET_BRANCHES_STEPPED;
	if (!(budget->flags & IBUDGET_F_LOOSE))
		budget->branches.anchor = below(random, 2) * SIM_ANCHOR;
}

static unsigned long run_seed(struct kunit *test, int seed)
{
	struct sim_request budget = { .engine = IBUDGET_ENGINE_PMU, .at_exec = seed & 1 };
	u32 nr_events = seed & 2 ? SIM_NR_LASTING_EVENTS : SIM_NR_COUNTING_EVENTS;
	struct rnd_state random;
	struct sim thread;
	int i;

	prandom_seed_state(&random, seed);
	budget.count = below(&random, 60);
	budget.margin = below(&random, 12);
	if (seed & 4)
		add_other_limits(&budget, &random);
	ibudget_sim_init(&thread, &budget);
	for (i = 0; i < EVENTS_PER_SEED && !thread.fault; i++) {
		/* Mostly plain instructions, or few budgets would run out undisturbed. */
		u32 event = below(&random, nr_events << seed % 5);

		if (event >= nr_events)
			event = thread.mode == IBUDGET_HELD ? SIM_REARM : SIM_INSTRUCTION;
		if (event == SIM_INSTRUCTION && budget.flags && below(&random, 2))
			event = below(&random, 20) ? SIM_BRANCH + below(&random, 3) : SIM_WANT_HOLD;
		if (ibudget_sim_allows(&thread, event))
			ibudget_sim_apply(&thread, event);
	}
	KUNIT_ASSERT_NULL_MSG(test, thread.fault, "%s: seed %d, event %d", thread.fault, seed, i);
	return thread.stops;
}

static void seeded_long_histories(struct kunit *test)
{
	unsigned long stops = 0;
	int seed;

	for (seed = 0; seed < SEEDS; seed++) {
		stops |= run_seed(test, seed);
		cond_resched();
	}
	KUNIT_EXPECT_EQ(test, stops, LASTING_STOPS | BIT(IBUDGET_EVENT_INTERRUPTED));
}

static struct kunit_case sim_cases[] = {
	KUNIT_CASE_SLOW(every_interleaving_of_counting),
	KUNIT_CASE_SLOW(every_interleaving_with_turns_and_ends),
	KUNIT_CASE_SLOW(every_interleaving_of_branches),
	KUNIT_CASE_SLOW(seeded_long_histories),
	{},
};

static struct kunit_suite sim_suite = { .name = "ibudget_sim", .test_cases = sim_cases };
kunit_test_suite(sim_suite);
