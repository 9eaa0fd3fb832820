// SPDX-License-Identifier: GPL-2.0
#include "base/random.h"
#include "model/deadlock.h"
#include "sched/policy.h"

/* A thread that runs alone is still stopped this often, in case another was woken from outside. */
#define LONGEST_TURN (100 * POLICY_QUANTUM)
/* One long timeout takes the clock past any bound, and the program may well end after it. */
#define TIMEOUTS_OF_A_HANG 8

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
	policy.expects_deadlock = schedule->expect.kind == ENDING_DEADLOCK;
	return policy;
}

struct policy policy_seeded(uint64_t seed, uint64_t quantum)
{
	/* Not the sequence of getrandom(), which starts from the same seed. */
	return (struct policy){ .is_seeded = true, .quantum = quantum, .random = ~seed };
}

/* Preempting the only runnable thread would cost a stepped tail and change nothing. */
static void run_alone(const struct model *model, struct turn *turn)
{
	const struct thread *earliest = waits_earliest(&model->waits);

	turn->thread = bitset_next(&model->tree->runnable, 0);
	turn->early_ends = END_AFTER_WAKE | END_WHEN_DUE;
	turn->count = model->tree->blocked.count ? LONGEST_TURN : IBUDGET_UNLIMITED;
	if (earliest)
		turn->count = MIN(turn->count, model_time_to(model, earliest));
}

static void choose_in_order(struct policy *policy, const struct model *model, struct turn *turn)
{
	const struct tree *tree = model->tree;
	unsigned int was_alone = policy->alone;
	uint64_t used = 0;

	policy->alone = 0;
	if (was_alone && bitset_has(&tree->runnable, was_alone))
		used = (tree_thread(tree, was_alone)->event.instructions - policy->alone_from) %
		       policy->quantum;
	if (tree->runnable.count == 1) {
		run_alone(model, turn);
		policy->alone = turn->thread;
		policy->alone_from = tree_thread(tree, turn->thread)->event.instructions - used;
		return;
	}
	turn->thread = used ? was_alone : bitset_round(&tree->runnable, model->current);
	turn->count = policy->quantum - used;
	turn->early_ends = END_AFTER_YIELD;
}

static void choose_at_random(struct policy *policy, const struct model *model, struct turn *turn)
{
	const struct bitset *runnable = &model->tree->runnable;

	if (runnable->count == 1) {
		run_alone(model, turn);
		return;
	}
	turn->thread = bitset_at(runnable, random_below(&policy->random, runnable->count));
	turn->count = 1 + random_below(&policy->random, policy->quantum);
	turn->early_ends = END_AFTER_WAKE | END_AFTER_YIELD;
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
		       less(policy->patience.idle, model->realtime.idle - policy->idle_before) :
		       UINT64_MAX;
}

static const struct thread *waits_for_outside(const struct policy *policy,
					      const struct model *model)
{
	tree_for_each_in(thread, model->tree, &model->tree->blocked) {
		if (wait_may_end(&model->wakers, thread) &&
		    (policy->outlook == SIGNALS_MAY_COME ||
		     !wait_needs_a_signal(&model->wakers, thread)))
			return thread;
	}
	return NULL;
}

/* For a deadlock but for signals: a thread for whose sake one is given some time to come, or NULL. */
static const struct thread *awaits_a_signal(const struct policy *policy, const struct model *model)
{
	if (policy->outlook != SIGNALS_UNLIKELY || !patience_left(policy, model))
		return NULL;
	tree_for_each_in(thread, model->tree, &model->tree->blocked) {
		if (wait_is_ready_for_a_signal(&model->wakers, thread))
			return thread;
	}
	return NULL;
}

/* Waits that are in doubt are the deadlock that a schedule expects, once nothing has come. */
static bool is_stuck_as_expected(const struct policy *policy, const struct model *model)
{
	if (!policy->expects_deadlock || model->realtime.silence < HANG_IDLE)
		return false;
	tree_for_each_in(thread, model->tree, &model->tree->blocked) {
		if (wait_has_a_known_waker(&model->wakers, thread))
			return false;
	}
	return true;
}

static struct choice time_out(unsigned int thread)
{
	return (struct choice){ .turn = { .kind = TURN_TIMEOUT, .thread = thread } };
}

/* No thread can run, and none has a virtual timeout. */
static struct choice choose_when_stuck(const struct policy *policy, struct model *model)
{
	const struct thread *waiter = waits_for_outside(policy, model);
	uint64_t patience = patience_left(policy, model);

	if (!waiter && wakers_look_again(&model->wakers))
		waiter = waits_for_outside(policy, model);
	waiter = waiter ?: awaits_a_signal(policy, model);
	if (!waiter || waits_form_a_cycle(&model->waits) || is_stuck_as_expected(policy, model))
		return (struct choice){ .kind = CHOICE_OVER };
	return (struct choice){ .kind = patience ? CHOICE_LISTEN : CHOICE_HANG,
				.time = patience,
				.waiter = waiter };
}

/* No thread can run. Virtual time must not jump ahead of a world that takes real time to answer. */
static struct choice choose_when_asleep(struct policy *policy, struct model *model,
					const struct thread *earliest)
{
	uint64_t patience = patience_left(policy, model), left = model_time_to(model, earliest);
	bool has_waiter =
		left &&
		(waits_for_outside(policy, model) ||
		 (wakers_find_newcomer(&model->wakers) && waits_for_outside(policy, model)));

	left = MIN(left,
		   less(wait_of(&model->waits, earliest)->idle_at_deadline, model->realtime.idle));
	if (!patience)
		return (struct choice){ .kind = CHOICE_HANG };
	if (has_waiter && left)
		return (struct choice){ .kind = CHOICE_LISTEN, .time = MIN(patience, left) };
	policy->late_timeouts +=
		policy->patience.time && vtime_now(&model->vtime) >= policy->patience.time;
	return time_out(earliest->event.thread);
}

struct choice policy_choose(struct policy *policy, struct model *model)
{
	const struct thread *earliest = waits_earliest(&model->waits);
	struct choice choice = { .turn.kind = TURN_AT_MOST };

	if (!policy->has_begun)
		policy->idle_before = model->realtime.idle;
	policy->has_begun = true;
	if (model->waits.expired.count)
		return time_out(bitset_next(&model->waits.expired, 0));
	if (!model->tree->runnable.count) {
		if (tree_first_has_ended(model->tree))
			return (struct choice){ .kind = CHOICE_OVER };
		return earliest ? choose_when_asleep(policy, model, earliest) :
				  choose_when_stuck(policy, model);
	}
	if (earliest && !model_time_to(model, earliest))
		return time_out(earliest->event.thread);
	(policy->is_seeded ? choose_at_random : choose_in_order)(policy, model, &choice.turn);
	return choice;
}
