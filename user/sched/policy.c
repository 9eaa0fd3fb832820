// SPDX-License-Identifier: GPL-2.0
#include "base/random.h"
#include "model/agenda.h"
#include "model/deadlock.h"
#include "sched/policy.h"

/* A thread that runs alone is still stopped this often, in case another was woken from outside. */
#define LONGEST_TURN (100 * POLICY_QUANTUM)
/* One long timeout takes the clock past any bound, and the program may well end after it. */
#define TIMEOUTS_OF_A_HANG 8
/* A preemption costs about a million instructions, which a long run should not pay all the time. */
#define SHARE_OF_A_QUANTUM 8
#define LARGEST_QUANTUM 50000000
/* Turns that are asked to be so short are not left to a guess at their length. */
#define LARGEST_STEPPED_QUANTUM 32
/* Where no visitor is expected, one that is just then on its way still gets this long. */
#define GRACE (NS_PER_SECOND / 4)

struct policy policy_round_robin(enum outlook outlook)
{
	return (struct policy){ .quantum = POLICY_QUANTUM, .outlook = outlook };
}

struct policy policy_after(const struct schedule *schedule)
{
	struct policy policy = policy_round_robin(
		schedule->expect.kind == ENDING_DEADLOCK ? SIGNALS_NONE : SIGNALS_MAY_COME);

	if (schedule->expect.kind == ENDING_HANG)
		policy.patience = (struct patience){ .idle = HANG_IDLE, .time = HANG_TIME };
	policy.is_by_instructions = schedule->is_from_text && !schedule->clock;
	policy.expects_deadlock = schedule->expect.kind == ENDING_DEADLOCK;
	policy.deadlock_is_hang = schedule->expect.kind == ENDING_HANG && schedule->version < 2;
	return policy;
}

struct policy policy_seeded(uint64_t seed, uint64_t quantum)
{
	/* Not the sequence of getrandom(), which starts from the same seed. */
	return (struct policy){ .is_seeded = true,
				.grows = !quantum,
				.quantum = quantum ?: POLICY_QUANTUM,
				.random = ~seed };
}

/* Preempting the only runnable thread would cost a stepped tail and change nothing. */
static void run_alone(const struct model *model, struct turn *turn)
{
	turn->thread = bitset_next(&model->tree->runnable, 0);
	turn->early_ends = END_AFTER_WAKE | END_WHEN_DUE;
	turn->count = model->tree->blocked.count ? LONGEST_TURN : IBUDGET_UNLIMITED;
}

static void choose_in_order(struct policy *policy, const struct model *model, struct turn *turn)
{
	const struct tree *tree = model->tree;
	unsigned int was_alone = policy->alone;
	uint64_t used = 0;

	policy->alone = 0;
	if (was_alone && bitset_has(&tree->runnable, was_alone))
		used = (tree_thread(tree, was_alone)->count - policy->alone_from) % policy->quantum;
	if (tree->runnable.count == 1) {
		run_alone(model, turn);
		policy->alone = turn->thread;
		policy->alone_from = tree_thread(tree, turn->thread)->count - used;
		return;
	}
	turn->thread = used ? was_alone : bitset_round(&tree->runnable, model->current);
	*(policy->is_by_instructions && !measure_is_of_instructions(tree->rule) ? &turn->steps :
										  &turn->count) =
		policy->quantum - used;
	turn->early_ends = END_AFTER_YIELD;
}

/*
 * A stop takes traps, which are wasted on a thread that is then chosen again. So its turn is made that
 * much longer beforehand, and another goes next.
 */
static void join_repeats(struct policy *policy, const struct model *model, uint64_t quantum,
			 struct turn *turn)
{
	const struct bitset *runnable = &model->tree->runnable;

	while (turn->thread == policy->cut &&
	       tree_thread(model->tree, policy->cut)->count >= policy->cut_at)
		turn->thread = bitset_at(runnable, random_below(&policy->random, runnable->count));
	while (!random_below(&policy->random, runnable->count))
		turn->count = plus(turn->count, 1 + random_below(&policy->random, quantum));
	policy->cut = turn->thread;
	policy->cut_at = plus(tree_thread(model->tree, turn->thread)->count, turn->count);
}

/* Such a count ends behind a branch or a call, and a race may lie anywhere. */
static void split_into_steps(struct policy *policy, const struct model *model, struct turn *turn)
{
	bool is_stepped =
		!policy->grows &&
		(policy->quantum <= LARGEST_STEPPED_QUANTUM ||
		 (model->tree->rule.clock == BY_NOTHING && policy->quantum < POLICY_QUANTUM));

	turn->steps = is_stepped ? turn->count : random_below(&policy->random, POLICY_STEPS);
	turn->count = is_stepped ? 0 : turn->count;
}

static void choose_at_random(struct policy *policy, const struct model *model, struct turn *turn)
{
	const struct bitset *runnable = &model->tree->runnable;
	uint64_t quantum = policy->quantum;

	if (runnable->count == 1) {
		run_alone(model, turn);
		return;
	}
	turn->thread = bitset_at(runnable, random_below(&policy->random, runnable->count));
	if (policy->grows)
		quantum = CLAMP(tree_thread(model->tree, turn->thread)->count / SHARE_OF_A_QUANTUM,
				quantum, LARGEST_QUANTUM);
	turn->count = 1 + random_below(&policy->random, quantum);
	if (model->tree->rule.clock == BY_BRANCHES)
		join_repeats(policy, model, quantum, turn);
	if (!measure_is_of_instructions(model->tree->rule))
		split_into_steps(policy, model, turn);
	turn->early_ends = END_AFTER_WAKE | END_AFTER_YIELD | END_AFTER_POLLS;
	/* gdb could not replay anything else: it keeps the parent's threads stopped meanwhile. */
	if (waits_vforker(&model->waits) && bitset_has(runnable, model->waits.vfork_child))
		turn->thread = model->waits.vfork_child;
}

/* With no thread able to run: how much longer to wait. 0 if the run hangs. */
static uint64_t patience_left(const struct policy *policy, const struct model *model)
{
	if (policy->late_timeouts >= TIMEOUTS_OF_A_HANG)
		return 0;
	return policy->patience.idle ?
		       less(policy->patience.idle, model->idle - policy->idle_before) :
		       UINT64_MAX;
}

static const struct thread *first_waiter(const struct model *model, enum waker least)
{
	tree_for_each_in(thread, model->tree, &model->tree->blocked) {
		if (waker_of(&model->wakers, thread) >= least)
			return thread;
	}
	return NULL;
}

static const struct thread *waits_for_outside(const struct policy *policy,
					      const struct model *model)
{
	return first_waiter(model,
			    policy->outlook == SIGNALS_MAY_COME ? WAKER_SIGNAL : WAKER_UNKNOWN);
}

/* For a deadlock but for signals and visitors: a thread for whose sake those get @time, or NULL. */
static const struct thread *awaits_the_unlikely(const struct policy *policy,
						const struct model *model, uint64_t *time)
{
	if (policy->outlook == SIGNALS_NONE)
		*time = MIN(*time, less(GRACE, model->silence));
	if (!*time)
		return NULL;
	tree_for_each_in(thread, model->tree, &model->tree->blocked) {
		if (waker_of(&model->wakers, thread) == WAKER_VISITOR ||
		    (policy->outlook == SIGNALS_UNLIKELY &&
		     wait_is_ready_for_a_signal(&model->wakers, thread)))
			return thread;
	}
	return NULL;
}

/* Waits that are in doubt are the deadlock that a schedule expects, once nothing has come. */
static bool is_stuck_as_expected(const struct policy *policy, const struct model *model)
{
	return policy->expects_deadlock && model->silence >= HANG_IDLE &&
	       !first_waiter(model, WAKER_READER);
}

/* No thread can run, and no timeout or timer is to come. */
static struct choice choose_when_stuck(const struct policy *policy, struct model *model)
{
	const struct thread *waiter = waits_for_outside(policy, model);
	uint64_t patience = patience_left(policy, model);

	if (!waiter && wakers_look_again(&model->wakers))
		waiter = waits_for_outside(policy, model);
	waiter = waiter ?: awaits_the_unlikely(policy, model, &patience);
	if (!waiter || waits_form_a_cycle(&model->waits) || is_stuck_as_expected(policy, model))
		return (struct choice){ .kind = policy->deadlock_is_hang ? CHOICE_HANG :
									   CHOICE_OVER };
	return (struct choice){ .kind = patience ? CHOICE_LISTEN : CHOICE_HANG,
				.time = patience,
				.waiter = waiter };
}

/* No thread can run. Virtual time must not jump ahead of a world that takes real time to answer. */
static struct choice choose_when_asleep(struct policy *policy, struct model *model,
					const struct due *due)
{
	uint64_t patience = patience_left(policy, model);

	if (!patience)
		return (struct choice){ .kind = CHOICE_HANG };
	if (due->in && (first_waiter(model, WAKER_VISITOR) || wakers_find_newcomer(&model->wakers)))
		return (struct choice){ .kind = CHOICE_LISTEN, .time = MIN(patience, due->in) };
	policy->late_timeouts +=
		policy->patience.time && vtime_now(&model->vtime) >= policy->patience.time;
	return (struct choice){ .turn = due->turn };
}

struct choice policy_choose(struct policy *policy, struct model *model)
{
	struct choice choice = { 0 };
	struct due due;

	if (!policy->has_begun)
		policy->idle_before = model->idle;
	policy->has_begun = true;
	if (mail_next(&model->mail, &choice.turn))
		return choice;
	if (!model->tree->runnable.count) {
		if (tree_first_has_ended(model->tree))
			return (struct choice){ .kind = CHOICE_OVER };
		due = agenda_on_the_wall(model);
		return due.turn.thread ? choose_when_asleep(policy, model, &due) :
					 choose_when_stuck(policy, model);
	}
	due = agenda_next(model);
	if (!due.in)
		return (struct choice){ .turn = due.turn };
	if (agenda_time(model, &choice.turn))
		return choice;
	choice.turn = (struct turn){ .kind = TURN_AT_MOST };
	(policy->is_seeded ? choose_at_random : choose_in_order)(policy, model, &choice.turn);
	return choice;
}
