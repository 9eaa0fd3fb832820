// SPDX-License-Identifier: GPL-2.0
#include <sys/wait.h>

#include "base/error.h"
#include "base/json.h"
#include "base/log.h"
#include "base/number.h"
#include "model/deadlock.h"
#include "sched/header.h"
#include "sched/player.h"

#define TICK_MS 200

static void show_progress(struct player *player)
{
	uint64_t second = (uint64_t)time(NULL);

	/* The program shares the terminal, and may be at a prompt. */
	if (!player->scheduler.running || second == player->shown || isatty(STDOUT_FILENO))
		return;
	if (player->shown && player->scheduler.clock.kind != BY_INSTRUCTIONS)
		log_progress("turn %s", GROUPED(player->runner.turns + 1));
	else if (player->shown)
		log_progress("turn %s, %s instructions", GROUPED(player->runner.turns + 1),
			     GROUPED(scheduler_total(&player->scheduler)));
	player->shown = second;
}

static bool next_event(void *context, struct ibudget_event *event, int timeout_ms)
{
	struct player *player = context;
	int interval_ms = player->ticker.interval_ms;

	for (uint64_t silence = 0; !error_is_fatal(*player->target.error);
	     silence += interval_ms * NS_PER_MS) {
		bool is_last = timeout_ms >= 0 && timeout_ms <= interval_ms;

		if (player->ticker.tick)
			player->ticker.tick(player->ticker.context);
		show_progress(player);
		if (vigil_look(&player->vigil, &player->target, &player->scheduler.model,
			       timeout_ms < 0 ? silence : 0)) {
			scheduler_abandon(&player->scheduler);
			break;
		}
		if (target_next(&player->target, event, is_last ? timeout_ms : interval_ms))
			return true;
		if (is_last)
			break;
		timeout_ms -= timeout_ms > 0 ? interval_ms : 0;
	}
	return false;
}

bool player_open(struct player *player, const struct target_spec *spec, struct signals *signals,
		 GError **error)
{
	struct scheduler *s = &player->scheduler;

	*player = (struct player){
		.scheduler = { .target = &player->target, .host = { next_event, player } },
		.runner = { s,
			    { .model = &s->model,
			      .symbols = &player->target.symbols,
			      .error = error },
			    MOMENT_NEVER,
			    .open.lookout.scheduler = s },
		.ticker.interval_ms = TICK_MS,
	};
	if (!target_open(&player->target, spec, signals, error))
		return false;
	player->target.is_scheduled = true;
	return true;
}

static void begin(struct player *player, const struct schedule *plan, const char *source,
		  enum model_mode mode)
{
	player->plan = plan;
	player->policy = policy_after(plan);
	player->runner.divergence.source = source;
	scheduler_start(&player->scheduler, plan, source, mode);
	player->runner.divergence.was_recorded = plan->machine.words;
	player->runner.divergence.changes = header_check(plan, source, &player->target);
}

bool player_start(struct player *player, const struct schedule *plan, const char *source)
{
	if (scheduler_prepare(&player->scheduler, plan, MODEL_LAUNCHED) &&
	    target_start(&player->target, &player->scheduler.request))
		begin(player, plan, source, MODEL_LAUNCHED);
	return !error_is_fatal(*player->target.error);
}

void player_join(struct player *player, const struct schedule *plan, const char *source,
		 enum model_mode mode, unsigned int nr_threads, struct scheduler_host host)
{
	struct target *target = &player->target;

	player->scheduler.host = host;
	target->pins = mode != MODEL_ATTACHED && !plan->no_pin && !target->spec->no_pin;
	target->symbols.is_under_debugger = true;
	scheduler_prepare(&player->scheduler, plan, mode);
	tree_grow(&target->tree, nr_threads);
	begin(player, plan, source, mode);
}

bool player_next(struct player *player, struct turn *turn)
{
	struct scheduler *s = &player->scheduler;

	while (!*player->target.error && !s->pause_wanted) {
		struct choice choice;

		if (player_has_lines(player)) {
			relay_offer(&player->relay, &player->runner, player->plan,
				    player->next_line);
			*turn = *schedule_turn(player->plan, player->next_line++);
			return true;
		}
		player->vigil.patience = player->vigil.patience ?: player->policy.patience.idle;
		player->vigil.bounds_afterlife = true;
		scheduler_bring_inputs(s);
		choice = policy_choose(&player->policy, &s->model);
		*turn = choice.turn;
		player->has_hung = choice.kind == CHOICE_HANG;
		if (choice.kind != CHOICE_LISTEN)
			return choice.kind == CHOICE_TURN && !*player->target.error;
		scheduler_await_outside(s, choice.waiter, choice.time);
	}
	return false;
}

bool player_play(struct player *player)
{
	struct turn turn;

	while (player_next(player, &turn))
		runner_run(&player->runner, &turn);
	player->is_over = !*player->target.error;
	player_check_ending(player);
	return !*player->target.error;
}

void player_leave_plan(struct player *player)
{
	player->has_left_plan = true;
	player->policy = policy_round_robin(SIGNALS_MAY_COME);
}

struct ending player_ending(const struct player *player)
{
	const struct tree *tree = &player->target.tree;

	if (!tree_first_has_ended(tree))
		return (struct ending){ player->has_hung ? ENDING_HANG : ENDING_DEADLOCK, 0 };
	if (WIFSIGNALED(tree->wait_status))
		return (struct ending){ ENDING_SIGNAL, WTERMSIG(tree->wait_status) };
	return (struct ending){ ENDING_EXIT, WEXITSTATUS(tree->wait_status) };
}

void player_check_ending(const struct player *player)
{
	if (!player->has_left_plan)
		diverge_unless_expected(&player->runner.divergence, player->plan,
					player_ending(player));
}

json_t *player_waits(struct player *player)
{
	struct target *target = &player->target;
	json_t *waits = json_array();

	if (tree_first_has_ended(&target->tree))
		return waits;
	tree_for_each(thread, &target->tree) {
		if (thread->state == THREAD_BLOCKED)
			json_array_append_new(waits, wait_as_json(&player->scheduler.model.wakers,
								  &target->symbols, thread));
	}
	return waits;
}

bool player_is_exact(const struct player *player)
{
	return !player->target.tree.is_inexact && !player->scheduler.model.risks.of[RISK_OVERSHOT];
}

bool player_may_retry(const struct player *player, struct tries *next)
{
	const struct scheduler *s = &player->scheduler;

	if (!player->runner.wants_retry || error_is_fatal(*player->target.error))
		return false;
	if (player->runner.open.sighting == SEEN_LONG_LOOP) {
		*next = s->clock.tries;
		next->loop = tree_thread(s->model.tree, s->model.current)->event.pc;
		return true;
	}
	*next = clock_next_try(&s->clock, player->plan, player->runner.position.turn.line);
	return clock_can_widen(&s->clock, player->target.spec) && runner_may_retry(&player->runner);
}

int player_close(struct player *player, bool kills)
{
	struct target *target = &player->target;
	int status;

	if (target->child && (kills || *target->error || !tree_first_has_ended(&target->tree))) {
		/* The tree leaves it out before its first event, and once the module has released it. */
		if (!target->has_reaped)
			kill(target->child, SIGKILL);
		scheduler_kill(&player->scheduler);
	} else if (target->child) {
		scheduler_let_go(&player->scheduler);
	}
	status = target_finish(target);
	runner_close(&player->runner);
	relay_free(&player->relay);
	g_free(player->runner.divergence.changes);
	if (player->scheduler.has_started)
		model_close(&player->scheduler.model);
	target_close(target);
	return status;
}
