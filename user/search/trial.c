// SPDX-License-Identifier: GPL-2.0
#include "race/scan.h"
#include "search/trial.h"

/* Towards the limit, a wait or a yield counts as this many instructions, which take as long. */
#define CHARGE 10000
/* Waits of this length come to the bound of a hang soon enough, and need no other. */
#define SHORTEST_FREE_WAIT NS_PER_MS
/* Priorities can starve a thread for ever. A run that is this much longer takes turns in order. */
#define FAIR_AFTER(plain) (3 * (plain) + 20000000)
/* Of a hang's slices with no alternative, this many are kept, to show how it begins. */
#define SLICES_OF_A_HANG 8
/* A program that sleeps until a signal comes is sent that after few sleeps. */
#define WEIGHT_OF_A_CHARGE 100

static uint64_t cost_of(const struct trial *trial)
{
	return trial->now.model->tree->count + trial->charges;
}

static uint64_t cost_left(const struct trial *trial)
{
	return less(trial->subject->limit, cost_of(trial) - trial->waived);
}

bool trial_begin(struct trial *trial, const struct subject *subject, const struct schedule *plan,
		 struct worker *worker)
{
	struct outcome *outcome = worker->outcome;
	struct player *player = &trial->player;

	*trial = (struct trial){
		.spec = *subject->spec,
		.subject = subject,
		.outcome = outcome,
		.worker = worker,
		.history = schedule_new(),
		.switches = { &player->runner, &outcome->watch, subject->from, subject->plain,
			      .first = outcome->measure.first,
			      .scope = { subject->bounds, &player->target.tree,
					 &player->target.symbols },
			      .interrupts = { subject->bounds, &player->scheduler.model } },
		.now = { &player->scheduler.model, &trial->switches,
			 .max_delay = subject->max_delay, .allowance = subject->max_delay },
	};
	outcome->measure = (struct measure){ 0 };
	outcome->decisions.count = 0;
	outcome->transcript.count = 0;
	outcome->sites.count = 0;
	trial->spec.first_pid = subject->first_pid;
	if (!player_open(player, &trial->spec, worker->signals, worker->error))
		return false;
	player->scheduler.clock = (struct run_clock){ RETRY_ALWAYS, .tries = worker->tries };
	player->scheduler.clock.tries.loop = worker->tries.loop ?: subject->loop;
	player->runner.open.lookout.most_busy = subject->most_busy;
	if (!player_start(player, plan ?: &subject->schedule, "the schedule"))
		return false;
	outcome->first_pid = player->target.first_pid;
	/* A plan that expects to be stuck has a policy of its own, as in a replay. */
	if (player->plan->expect.kind == ENDING_HANG ||
	    player->plan->expect.kind == ENDING_DEADLOCK) {
		player->policy.patience.idle = MIN(HANG_IDLE, subject->patience.idle);
	} else {
		player->policy.outlook = subject->outlook;
		player->policy.patience = subject->patience;
	}
	player->vigil =
		(struct vigil){ .patience = subject->patience.idle, .bounds_afterlife = true };
	worker_tend(worker, player);
	return !*worker->error;
}

static bool leads_on(const struct trial *trial, uint64_t time)
{
	return !trial->now.model->tree->runnable.count && time >= SHORTEST_FREE_WAIT &&
	       time <= MAX(trial->player.policy.patience.time, HANG_TIME);
}

/* Ahead of a timeout or a timer. Polling costs nothing while it leads towards some thread's far deadline. */
static void charge_timeout(struct trial *trial)
{
	const struct model *model = trial->now.model;
	const struct timer *timer = timers_earliest(&model->timers);
	bool is_free = timer && leads_on(trial, vtime_until(&model->vtime, timer->deadline.at));

	tree_for_each_in(thread, model->tree, &model->waits.timed)
		is_free |= leads_on(trial, model_time_to(model, thread));
	trial->charges += CHARGE;
	trial->waived += is_free ? CHARGE : 0;
}

static void finish_turn(struct trial *trial, struct search_policy *policy,
			const struct thread *thread, struct switch_point point, uint64_t count)
{
	trial->outcome->measure.has_spun |= point.kind == SWITCH_SPIN;
	if (point.kind == SWITCH_SPIN || point.kind == SWITCH_YIELD)
		spinners_add(&trial->spinners, trial->now.model, thread, point.kind == SWITCH_YIELD,
			     trial->switches.came_round);
	else if (point.kind != SWITCH_NONE && point.kind != SWITCH_SITE &&
		 point.kind != SWITCH_STEP && point.kind != SWITCH_COUNT)
		spinners_clear(&trial->spinners);
	decisions_add(&trial->outcome->decisions, thread->event.thread, point, count,
		      trial->history.turns->len);
	if (point.kind != SWITCH_NONE)
		policy->stopped(policy, &trial->now, thread->event.thread, point);
}

static void time_out(struct trial *trial, struct search_policy *policy, const struct thread *thread)
{
	charge_timeout(trial);
	runner_run(&trial->player.runner,
		   &(struct turn){ .kind = TURN_TIMEOUT, .thread = thread->event.thread });
	finish_turn(trial, policy, thread, (struct switch_point){ .kind = SWITCH_TIMEOUT }, 0);
}

static void take_mark(struct trial *trial, const struct turn *turn)
{
	if (turn->kind != TURN_TIME) {
		charge_timeout(trial);
		spinners_clear(&trial->spinners);
	}
	runner_run(&trial->player.runner, turn);
}

static void charge_endless_work(struct trial *trial)
{
	if (trial->player.runner.open.sighting == SEEN_ENDLESS_WORK)
		trial->charges += cost_left(trial);
}

static uint64_t patience_of_signals(struct trial *trial)
{
	return interrupts_patience(&trial->switches.interrupts,
				   trial->now.model->tree->count +
					   WEIGHT_OF_A_CHARGE * trial->charges);
}

static bool send_unsent(struct trial *trial)
{
	struct turn line;

	if (*trial->worker->error || !interrupts_take_unsent(&trial->switches.interrupts, &line))
		return false;
	take_mark(trial, &line);
	return true;
}

static void send_ordered(struct trial *trial)
{
	struct interrupts *interrupts = &trial->switches.interrupts;
	struct decisions *decisions = &trial->outcome->decisions;
	struct offer order = interrupts->order;

	interrupts->order = (struct offer){ 0 };
	if (!order.signal.number || *trial->worker->error)
		return;
	decisions->at[decisions->count - 1].signal = order.signal;
	trial->nr_chosen = decisions->count;
	trial->now.delay += order.delay;
	interrupts->nr_placed++;
	interrupts->sent |= order.signal.is_outside ? SIGNAL_BIT(order.signal.number) : 0;
	take_mark(trial, &order.line);
}

static void run(struct trial *trial, struct search_policy *policy, const struct thread *thread)
{
	uint64_t count = thread->count,
		 limit = policy->limit ? policy->limit(policy, thread) : IBUDGET_UNLIMITED;
	uint64_t most = MIN(cost_left(trial), MAX(patience_of_signals(trial), 1));
	struct switch_point point = switches_run(&trial->switches, thread, limit, most);

	trial->now.gave_way = point.kind >= SWITCH_BLOCK && point.kind <= SWITCH_SPIN;
	trial->charges += point.kind == SWITCH_YIELD ? CHARGE : 0;
	charge_endless_work(trial);
	finish_turn(trial, policy, thread, point, thread->count - count);
	if (!trial->subject->plain)
		interrupts_note_timers(&trial->switches.interrupts, thread, trial->now.max_delay);
	send_ordered(trial);
}

/* No policy is asked while a thread that can go on is outside the functions of --in. */
static const struct thread *pick(struct trial *trial, struct search_policy *policy)
{
	const struct model *model = trial->now.model;
	const struct thread *current = tree_thread(model->tree, model->current);

	if (current && current->state == THREAD_RUNNABLE && !trial->now.gave_way &&
	    trial->outcome->decisions.count && !scope_has(&trial->switches.scope, current))
		return current;
	return tree_thread(model->tree, policy->pick(policy, &trial->now));
}

static void take_turn(struct trial *trial, struct search_policy *policy)
{
	const struct model *model = trial->now.model;
	const struct thread *thread = waits_earliest(&model->waits);
	bool has_alternative = model->tree->runnable.count > 1;

	if (!thread || !spinners_are_idle(&trial->spinners, model)) {
		if (!thread || !trial->hurries_spinners ||
		    !spinners_seem_idle(&trial->spinners, model, model_time_to(model, thread)))
			thread = pick(trial, policy);
		trial->now.delay +=
			thread->state == THREAD_RUNNABLE ? 0 : model_time_to(model, thread);
	}
	has_alternative |= thread->state != THREAD_RUNNABLE;
	(thread->state == THREAD_RUNNABLE ? run : time_out)(trial, policy, thread);
	if (has_alternative)
		trial->nr_chosen = trial->outcome->decisions.count;
}

static bool is_time_to_be_fair(const struct trial *trial)
{
	const struct measure *plain = trial->subject->plain;

	return trial->outcome->decisions.count == MAX_SLICES ||
	       trial->history.turns->len >= MAX_LINES / 2 || !cost_left(trial) ||
	       (plain && cost_of(trial) > FAIR_AFTER(plain->cost));
}

/* The player's own policy is there for timeouts that are due, and for when no thread can run. */
static void follow_policy(struct trial *trial, struct search_policy *policy)
{
	struct runner *runner = &trial->player.runner;
	struct turn turn;

	runner->history = &trial->history;
	runner->skips_names = true;
	while (!is_time_to_be_fair(trial) && player_next(&trial->player, &turn)) {
		if (turn.kind == TURN_TIMEOUT)
			time_out(trial, policy, tree_thread(trial->now.model->tree, turn.thread));
		else if (turn_runs(&turn))
			take_turn(trial, policy);
		else
			take_mark(trial, &turn);
		if (!patience_of_signals(trial))
			send_unsent(trial);
	}
	trial->has_outlasted_policy = is_time_to_be_fair(trial);
	while (trial->has_outlasted_policy && send_unsent(trial))
		;
	runner->history = NULL;
	policy->free(policy);
	trial->player.policy.alone = 0;
}

/* Returns false at the limit, which a plan's lines are not held to. */
static bool play_out(struct trial *trial)
{
	struct player *player = &trial->player;
	struct turn turn;

	while (player_has_lines(player) && player_next(player, &turn))
		runner_run(&player->runner, &turn);
	while (player_next(player, &turn)) {
		if (!cost_left(trial))
			return false;
		player->runner.pause.count = plus(player->target.tree.count, cost_left(trial));
		if (!turn_runs(&turn) && turn.kind != TURN_TIME)
			charge_timeout(trial);
		runner_run(&player->runner, &turn);
		trial->charges += player->runner.open.yield_stamp ? CHARGE : 0;
		charge_endless_work(trial);
	}
	return true;
}

static void fill_in(struct trial *trial, bool is_over)
{
	const struct model *model = trial->now.model;
	const struct tree *tree = model->tree;
	struct outcome *outcome = trial->outcome;
	struct measure *measure = &outcome->measure;

	outcome->ending = is_over || tree_first_has_ended(tree) ? player_ending(&trial->player) :
								  (struct ending){ 0 };
	if (interrupts_explain(&trial->switches.interrupts, outcome->ending))
		outcome->ending = (struct ending){ ENDING_EXIT, EXIT_SUCCESS };
	if (trial->subject->bounds && !trial->subject->plain)
		trial->subject->bounds->tally->steps = switches_most_steps(&trial->switches);
	outcome->has_started = trial->switches.has_started;
	outcome->nr_threads = tree->nr_threads;
	outcome->had_visitor = model->has_had_visitor;
	outcome->delay = trial->now.delay;

	measure->instructions = outcome->has_started ? tree->count - trial->switches.start : 0;
	measure->cost = cost_of(trial);
	measure->time = vtime_now(&model->vtime);
	measure->idle = model->idle;
	measure->loop = trial->player.scheduler.clock.tries.loop;
	measure->busy = trial->player.runner.open.lookout.busy;
	for (unsigned int number = 1; number < MIN(tree->nr_threads + 1, MAX_MEASURED); number++)
		measure->last[number] = tree_thread(tree, number)->count;
	g_strlcpy(outcome->risk, model->risks.first ?: "", sizeof(outcome->risk));
	if (outcome_is_failure(outcome))
		transcript_take(&outcome->transcript, &trial->history);
	if (outcome->ending.kind == ENDING_HANG)
		outcome->decisions.count =
			MIN(outcome->decisions.count, trial->nr_chosen + SLICES_OF_A_HANG);
}

void trial_play(struct trial *trial, struct search_policy *policy)
{
	bool has_failed = *trial->player.target.error;

	if (policy && has_failed)
		policy->free(policy);
	else if (policy)
		follow_policy(trial, policy);
	if (trial->switches.scan)
		race_scan_end(trial->switches.scan, &trial->outcome->sites);
	if (!has_failed)
		fill_in(trial, play_out(trial));
}

void trial_end(struct trial *trial)
{
	switches_free(&trial->switches);
	spinners_clear(&trial->spinners);
	trial->worker->may_retry = player_may_retry(&trial->player, &trial->worker->tries);
	player_close(&trial->player, true);
	schedule_free(&trial->history);
}
