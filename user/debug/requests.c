// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>
#include <sys/socket.h>

#include "base/error.h"
#include "base/json.h"
#include "base/number.h"
#include "base/text.h"
#include "debug/requests.h"
#include "model/deadlock.h"

bool channel_send_descriptor(int fd, GError **error)
{
	union {
		struct cmsghdr header;
		char room[CMSG_SPACE(sizeof(fd))];
	} control = { .header = { CMSG_LEN(sizeof(fd)), SOL_SOCKET, SCM_RIGHTS } };
	struct msghdr message = {
		.msg_iov = &(struct iovec){ "\n", 1 },
		.msg_iovlen = 1,
		.msg_control = &control,
		.msg_controllen = sizeof(control),
	};

	memcpy(CMSG_DATA(&control.header), &fd, sizeof(fd));
	return sendmsg(CHANNEL_FD, &message, MSG_NOSIGNAL) >= 0 ||
	       fail(error, "--serve is for the gdb extension alone; see ibudget gdb-script --help");
}

void channel_reply(json_t *reply)
{
	g_autofree char *line = json_line(reply, 0);

	/* If gdb has gone, the next request says so. */
	dprintf(CHANNEL_FD, "%s\n", line);
}

static json_int_t number_in(const json_t *request, const char *key)
{
	return json_integer_value(json_object_get(request, key));
}

static const char *text_in(const json_t *request, const char *key)
{
	return json_text_in(request, key) ?: "";
}

static bool flag_in(const json_t *request, const char *key)
{
	return json_is_true(json_object_get(request, key));
}

static json_t *for_terminal(const char *text)
{
	g_autofree char *safe = text_for_terminal(text);

	return json_string(safe);
}

/* Each of these returns the reply, or NULL for an empty one, or sets @error. */

/* Only gdb may arm a thread, and this way it need not know the structure. */
static json_t *give_request(struct server *server, const json_t *request,
			    GError **error __always_unused)
{
	struct scheduler *s = &server->player.scheduler;
	g_autofree char *bytes = NULL;
	struct ibudget_request arm;

	server->is_attached = flag_in(request, "late");
	scheduler_prepare(s, &server->plan, server_mode(server));
	arm = s->request;
	arm.tid = (pid_t)number_in(request, "tid");
	arm.flags |= IBUDGET_F_MEMORY;
	arm.count = 0;
	bytes = text_as_hex(&arm, sizeof(arm));
	return json_pack("{ss}", "bytes", bytes);
}

static json_t *start(struct server *server, const json_t *request, GError **error __always_unused)
{
	server->pid = (pid_t)number_in(request, "pid");
	server->nr_armed = number_in(request, "threads");
	server->has_pinned_ids = flag_in(request, "pinned");
	return NULL;
}

static json_t *go(struct server *server, const json_t *request __always_unused,
		  GError **error __always_unused)
{
	server->going = true;
	return NULL;
}

static json_t *refuse(struct server *server, const json_t *request, GError **error __always_unused)
{
	const struct thread *thread =
		tree_find(&server->player.target.tree, (pid_t)number_in(request, "tid"));

	server->has_failed = true;
	server_halt(server, thread ? thread->event.thread : 0, g_strdup(text_in(request, "why")));
	return NULL;
}

static json_t *stop(struct server *server, const json_t *request __always_unused,
		    GError **error __always_unused)
{
	server->going = false;
	server->player.runner.pause = MOMENT_NEVER;
	server_forget_forced(server);
	scheduler_pause(&server->player.scheduler);
	return server_take_news(server);
}

/*
 * gdb's process is gone. If it has come to its own end, the reply waits for the verdict on the run,
 * which is due once what it has left behind has exited or blocked.
 */
static json_t *say_farewell(struct server *server, const json_t *request, GError **error)
{
	server->owes_farewell = server->going && tree_first_has_ended(&server->player.target.tree);
	if (server->owes_farewell)
		return NULL;
	server_release(server);
	return stop(server, request, error);
}

static json_t *force(struct server *server, const json_t *request, GError **error)
{
	server_forget_forced(server);
	if (schedule_parse_turn(&server->forced, text_in(request, "line"), error))
		return json_pack("{si}", "thread", schedule_turn(&server->forced, 0)->thread);
	server_forget_forced(server);
	return NULL;
}

static json_t *parse_count(struct server *server __always_unused, const json_t *request,
			   GError **error)
{
	const char *text = text_in(request, "text");
	uint64_t count = 0;
	const char *problem = number_parse(text, &count);

	if (!problem && count <= INT64_MAX / 2)
		return json_pack("{so}", "count", json_count(count));
	fail(error, "'%s' %s", text, problem ?: "is more than can ever run; give a smaller count");
	return NULL;
}

static json_t *pause_at(struct server *server, const json_t *request,
			GError **error __always_unused)
{
	server->player.runner.pause =
		(struct moment){ number_in(request, "thread"), number_in(request, "count") };
	return NULL;
}

static json_t *describe_thread(struct player *player, const struct thread *thread, bool with_wait)
{
	static const char *const states[] = { "runnable", "runnable", "blocked", "exited" };
	const struct scheduler *s = &player->scheduler;
	bool runs = s->running && thread->event.thread == s->model.current;
	g_autofree char *wait =
		with_wait && thread->state == THREAD_BLOCKED ?
			wait_describe(&s->model.wakers, &player->target.symbols, thread) :
			NULL;

	return JSON_FIELDS({ "number", json_count(thread->event.thread) },
			   { "tid", json_integer(thread->event.tid) },
			   { "count", json_count(runs ? target_count(&player->target, thread) :
							thread->event.instructions) },
			   { "state", json_string(states[thread->state]) },
			   { "wait", for_terminal(wait ?: "") });
}

static json_t *describe(struct server *server, const json_t *request,
			GError **error __always_unused)
{
	struct player *player = &server->player;
	json_t *threads = json_array();

	tree_for_each(thread, &player->target.tree)
		json_array_append_new(threads,
				      describe_thread(player, thread, flag_in(request, "waits")));
	return json_pack("{so so sb}", "threads", threads, "instructions",
			 json_count(scheduler_total(&player->scheduler)), "left_plan",
			 player->has_left_plan);
}

static json_t *save(struct server *server, const json_t *request, GError **error)
{
	if (server->is_attached)
		fail(error, "the program was running before ibudget came; start it again with run");
	else
		runner_save(&server->player.runner, text_in(request, "path"),
			    flag_in(request, "signalled"), error);
	return NULL;
}

static const struct handler {
	const char *name;
	json_t *(*answer)(struct server *server, const json_t *request, GError **error);
	bool ends_wait;
} handlers[] = {
	{ "request", give_request, false },
	{ "start", start, false },
	{ "go", go, true },
	{ "refuse", refuse, false },
	{ "stop", stop, true },
	{ "farewell", say_farewell, true },
	{ "force", force, false },
	{ "parse", parse_count, false },
	{ "pause", pause_at, false },
	{ "describe", describe, false },
	{ "save", save, false },
};

/* A request is answered before the next is sent, so stdin's buffer hides nothing from poll(). */
bool requests_answer(struct server *server)
{
	g_autofree char *line = NULL;
	size_t size = 0;
	json_auto_t *request = getline(&line, &size, stdin) > 0 ? json_loads(line, 0, NULL) : NULL;
	g_autoptr(GError) error = NULL;

	for (const struct handler *handler = handlers;
	     request && handler < handlers + ARRAY_SIZE(handlers); handler++) {
		json_t *reply;

		if (strcmp(handler->name, text_in(request, "do")) != 0)
			continue;
		reply = handler->answer(server, request, &error);
		if (error)
			channel_reply(json_pack("{so}", "error", for_terminal(error->message)));
		else if (!server->owes_farewell)
			channel_reply(reply ?: json_object());
		return handler->ends_wait;
	}
	if (request)
		fail(server->player.target.error,
		     "the gdb extension is of another version than the tool; start gdb again");
	server->is_deserted = true;
	scheduler_abandon(&server->player.scheduler);
	return true;
}
