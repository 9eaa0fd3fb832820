// SPDX-License-Identifier: GPL-2.0
#include <sys/stat.h>

#include "base/error.h"
#include "debug/requests.h"
#include "debug/serve.h"
#include "sched/header.h"

/* A birth wakes no reader before all is quiet, which under gdb it is not. */
#define BIRTH_MS 20

/*
 * gdb steps a child once before it detaches from it, and does nothing else until that is done. So
 * the child takes its first instruction early, which only tests the result of fork(). Returns
 * whether @event is the end of that.
 */
static bool step_child(struct server *server, const struct ibudget_event *event)
{
	struct ibudget_request request = server->player.scheduler.request;
	struct target *target = &server->player.target;

	if (event->thread && event->thread == server->early_child) {
		server->early_child = 0;
		return event->type == IBUDGET_EVENT_EXPIRED;
	}
	if (event->type == IBUDGET_EVENT_BORN && event->pid != server->pid &&
	    tree_thread(&target->tree, event->detail)->event.pid == server->pid) {
		request.count = 1;
		server->early_child = event->thread;
		target_resume(target, event->thread, &request);
	}
	return false;
}

/* Events come first, so that a request finds the player up to date. */
static bool next_event(void *context, struct ibudget_event *event, int timeout_ms)
{
	struct server *server = context;
	struct target *target = &server->player.target;
	bool looks_for_births = server->going && server->player.scheduler.running;

	for (;;) {
		enum arrival arrival = target_wait(target, event, CHANNEL_FD,
						   looks_for_births ? BIRTH_MS : timeout_ms);

		if (arrival == ARRIVAL_EVENT && !step_child(server, event))
			return true;
		if (arrival == ARRIVAL_OTHER && requests_answer(server))
			return false;
		if (arrival == ARRIVAL_NOTHING &&
		    (!looks_for_births || error_is_fatal(*target->error)))
			return false;
	}
}

static bool has_word(char **words, const char *word)
{
	return words && g_strv_contains((const char **)words, word);
}

/*
 * Only names what the plan only names, and what the program has inherited beyond the few variables
 * that every program gets. A value stays if a replay would find another for that name.
 */
static void withhold_values(struct schedule *history, const struct schedule *plan)
{
	g_auto(GStrv) usual = spec_environment(&(struct target_spec){ .clean_env = true });

	for (char **word = history->environment.words; word && *word; word++) {
		g_autofree char *name = g_strndup(*word, strcspn(*word, "="));
		const char *value = g_environ_getenv(plan->variables, name) ?: getenv(name);
		g_autofree char *found = value ? g_strconcat(name, "=", value, NULL) : NULL;

		if (!g_strcmp0(found, *word) && !has_word(plan->environment.words, *word) &&
		    (has_word(plan->environment.words, name) || !has_word(usual, *word)))
			schedule_withhold(history, *word);
	}
}

static void start(struct server *server, const char *path)
{
	struct schedule *history = &server->history;
	struct player *player = &server->player;

	*history = schedule_like(&server->plan);
	history->no_pin |= player->target.spec->no_pin;
	g_strfreev(history->command.words);
	g_strfreev(history->environment.words);
	history->command.words = process_strings(server->pid, "cmdline");
	history->environment.words = process_strings(server->pid, "environ");
	if (history->version > 1)
		withhold_values(history, &server->plan);
	/* It borrows the plan's inputs, which a save copies or names. */
	history->journal = server->plan.journal;
	if (history->journal)
		history->inputs = server->plan.inputs;
	player->runner.history = history;
	if (server->has_pinned_ids)
		player->target.first_pid = server->pid;
	else if (!history->no_pin)
		player->target.id_obstacle =
			g_strdup("gdb is not in a pid namespace of ibudget replay --gdb");
	if (!server->has_pinned_ids)
		history->first_pid = 0;
	player_join(player, &server->plan, path, server_mode(server), server->nr_armed,
		    (struct scheduler_host){ next_event, server });
	header_add_machine(history, &player->target);
}

static void serve(struct server *server, const char *path)
{
	while (!server->nr_armed && !server->is_deserted)
		requests_answer(server);
	if (!server->is_deserted)
		start(server, path);
	while (!server->is_deserted && !error_is_fatal(*server->player.target.error)) {
		if (server->going) {
			server_go_on(server);
			continue;
		}
		if (server->owes_farewell) {
			server_release(server);
			channel_reply(server_take_news(server));
		}
		server->owes_farewell = false;
		scheduler_listen(&server->player.scheduler, -1);
	}
}

bool debug_serve(const char *path, const struct target_spec *spec, GError **error)
{
	struct server server = { .plan = schedule_new(), .forced = schedule_new() };
	struct signals untouched = { 0 };
	struct stat file;

	if (player_open(&server.player, spec, &untouched, error) &&
	    ((!stat(path, &file) && !file.st_size) || schedule_load(&server.plan, path, error)) &&
	    schedule_open_inputs(&server.plan, path, error) &&
	    channel_send_descriptor(ibudget_fd(server.player.target.device), error))
		serve(&server, path);
	player_close(&server.player, false);
	schedule_free(&server.plan);
	server.history.journal = NULL;
	schedule_free(&server.history);
	schedule_free(&server.forced);
	g_free(server.news);
	return !error_is_fatal(*error);
}
