/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The player of one run under gdb. It is a process of its own, since gdb is busy while the program
 * runs. It gives turns only between the extension's "go" and "stop", and makes gdb stop by a SIGSTOP
 * that the extension swallows.
 */
#ifndef IBUDGET_DEBUG_SERVER_H
#define IBUDGET_DEBUG_SERVER_H

#include "sched/player.h"

struct server {
	struct player player;
	struct schedule plan;
	struct schedule history;
	struct schedule forced; /* the user's next turn, if it has one */
	pid_t pid; /* the process that gdb traces */
	unsigned int nr_armed; /* not 0 once the player may start */
	bool is_attached; /* the program was running before that */
	bool has_pinned_ids; /* gdb has started it with those of the plan */
	unsigned int early_child; /* has run one instruction that the player is not told of */
	bool going;
	bool owes_farewell;
	bool is_deserted; /* gdb is gone */
	/* Why the server has made gdb stop. */
	bool has_halted;
	char *news; /* NULL if it has just done as it was told */
	bool has_failed;
};

static inline enum model_mode server_mode(const struct server *server)
{
	return server->is_attached ? MODEL_ATTACHED : MODEL_DEBUGGED;
}

/* Takes one turn, or makes gdb stop. */
void server_go_on(struct server *server);
/* Takes @news over. */
void server_halt(struct server *server, unsigned int thread, char *news);
json_t *server_take_news(struct server *server);
void server_forget_forced(struct server *server);
/* Lets every thread go on by itself. */
void server_release(struct server *server);

#endif
