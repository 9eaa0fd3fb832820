// SPDX-License-Identifier: GPL-2.0
#include "base/error.h"
#include "base/json.h"
#include "base/log.h"
#include "base/text.h"
#include "debug/server.h"

static bool is_traced(const struct server *server, const struct thread *thread)
{
	return thread && thread->state != THREAD_EXITED && thread->event.pid == server->pid;
}

void server_halt(struct server *server, unsigned int thread, char *news)
{
	const struct tree *tree = &server->player.target.tree;
	const struct thread *chosen = tree_thread(tree, thread);

	for (unsigned int number = 1; number <= tree->nr_threads && !is_traced(server, chosen);
	     number++)
		chosen = tree_thread(tree, number);
	server->going = false;
	server->has_halted = is_traced(server, chosen);
	g_free(server->news);
	server->news = news;
	if (server->has_halted)
		tgkill(server->pid, chosen->event.tid, SIGSTOP);
}

json_t *server_take_news(struct server *server)
{
	json_t *news = json_pack("{sb sb so}", "halted", server->has_halted, "failed",
				 server->has_failed, "news", json_text(server->news));

	g_clear_pointer(&server->news, g_free);
	server->has_halted = false;
	server->has_failed = false;
	return news;
}

void server_forget_forced(struct server *server)
{
	g_array_set_size(server->forced.turns, 0);
}

void server_release(struct server *server)
{
	struct ibudget_event status;

	tree_for_each(thread, &server->player.target.tree)
		target_cancel(&server->player.target, thread->event.thread, &status);
}

/* For a deadlock or a hang. */
static char *describe_waits(struct player *player)
{
	g_autofree char *end = ending_describe(player_ending(player));
	json_auto_t *waits = player_waits(player);
	GString *text = g_string_new(end);

	for (size_t i = 0; i < json_array_size(waits); i++) {
		const json_t *wait = json_array_get(waits, i);
		g_autofree char *safe = text_for_terminal(json_text_in(wait, "text"));

		g_string_append_printf(text, "\n  %s %s", json_text_in(wait, "thread"), safe);
	}
	return g_string_free(text, false);
}

/* The user may go on from there. */
static void halt_at_divergence(struct server *server)
{
	GError **error = server->player.target.error;

	if (!*error || error_is_fatal(*error))
		return;
	server->has_failed = true;
	server_halt(server, server->player.scheduler.model.current,
		    text_for_terminal((*error)->message));
	g_clear_error(error);
}

static void end_run(struct server *server)
{
	struct player *player = &server->player;

	server->history.expect = player_ending(player);
	player_check_ending(player);
	if (!*player->target.error)
		server_halt(server, player->scheduler.model.current,
			    tree_first_has_ended(&player->target.tree) ? NULL :
									 describe_waits(player));
}

static void force_turn(struct server *server)
{
	struct turn turn = *schedule_turn(&server->forced, 0);
	struct player *player = &server->player;
	struct runner *r = &player->runner;

	server_forget_forced(server);
	if (runner_can_run(r, &turn)) {
		if (player_has_lines(player))
			log_info("this turn replaces the rest of %s", r->divergence.source);
		player_leave_plan(player);
		if (runner_run(r, &turn) == TURN_DONE)
			server_halt(server, turn.thread, NULL);
		/* As with gdb's own commands, a stop on the way is the end of it. */
		runner_drop(r);
		if (!player->target.tree.nr_alive)
			server->history.expect = player_ending(player);
	}
	halt_at_divergence(server);
}

void server_go_on(struct server *server)
{
	struct player *player = &server->player;
	struct scheduler *s = &player->scheduler;
	struct runner *r = &player->runner;
	struct turn turn;

	s->pause_wanted = false;
	if (*player->target.error) {
		player_leave_plan(player);
		halt_at_divergence(server);
	} else if (server->forced.turns->len) {
		force_turn(server);
	} else if (player->target.tree.nr_alive && runner_is_at_pause(r)) {
		server_halt(server, r->pause.thread ?: s->model.current, NULL);
	} else if (r->position.thread) {
		runner_resume(r);
	} else if (player_next(player, &turn)) {
		runner_run(r, &turn);
	} else if (!s->pause_wanted && !*player->target.error) {
		end_run(server);
	}
}
