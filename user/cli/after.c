// SPDX-License-Identifier: GPL-2.0
/* ibudget --after N: stop a thread after exactly N instructions. */
#include <stdlib.h>
#include <sys/wait.h>

#include "command.h"
#include "handover.h"
#include "message.h"
#include "number.h"
#include "report.h"
#include "result.h"
#include "signals.h"
#include "target.h"

enum action {
	ACTION_TRAP,
	ACTION_STOP,
	ACTION_KILL,
	ACTION_GDB,
};

struct settings {
	bool has_budget;
	uint64_t budget;
	struct location from;
	unsigned int thread;
	enum action then;
};

static const char *parse_budget(const char *value, void *field)
{
	struct settings *settings = field;

	settings->has_budget = true;
	return number_parse(value, &settings->budget);
}

static const char *parse_action(const char *value, void *field)
{
	static const char *const names[] = { "trap", "stop", "kill", "gdb", NULL };
	int action = option_choice(value, names);

	if (action < 0)
		return "is not an action; choose trap, stop, kill or gdb";
	*(enum action *)field = action;
	return NULL;
}

static int leave_stopped(struct session *session, const struct ibudget_event *stop)
{
	const struct options *options = session->options;

	if (session->child)
		handover_outlive(stop->pid);
	handover_stop(session, stop);
	/* JSON on stderr has the pid already, and should stay the only thing there. */
	if (!options->json || options->output)
		say("pid %d is stopped; debug it with gdb -p %d, or resume it with kill -CONT %d",
		    stop->pid, stop->tid, stop->pid);
	return EXIT_SUCCESS;
}

/* Returns the exit status. */
static int act(struct target *target, enum action action, const struct ibudget_event *end)
{
	struct session *session = target->session;

	if (end->type == IBUDGET_EVENT_EXITED) {
		session_close(session);
		return session->child ? session_wait(session) : exit_status_of((int)end->detail);
	}
	switch (action) {
	case ACTION_STOP:
		return leave_stopped(session, end);
	case ACTION_KILL:
		session_kill(session, end->pid);
		session_close(session);
		return EXIT_KILLED;
	case ACTION_GDB:
		handover_stop(session, end);
		handover_to_gdb(session, end);
		break;
	case ACTION_TRAP:
		target_trap(target);
		session_close(session);
		break;
	}
	return session_wait(session);
}

static int run_budget(struct session *session, const struct settings *settings)
{
	struct result result = { .budget = settings->budget, .from = settings->from.text };
	struct target target = {
		.session = session,
		.thread = settings->thread,
		.budget = settings->budget,
		.approach.location = result.from ? &settings->from : NULL,
	};
	int status;

	target_start(&target);
	target_run(&target, &result.event);
	result.started = target.counting || !result.from;
	/* A thread that was killed may have been about to load it. */
	if (!result.started && WIFEXITED(result.event.detail))
		approach_check_found(&target.approach);
	approach_end(&target.approach);
	result_report(&result, session->options);
	status = act(&target, settings->then, &result.event);
	return session->options->strict && !result_is_exact(&result) ? EXIT_TOOL_FAILED : status;
}

static int run(int argc, char **argv)
{
	struct settings settings = { .thread = 1 };
	struct options options;
	struct session session;

	options_parse(&after_command, argc, argv, &options, &settings);
	if (!settings.has_budget)
		fail("no budget was given; add --after N, or see ibudget --help");
	options.will_debug = settings.then == ACTION_GDB;
	if (options.will_debug)
		handover_check_gdb();
	session_open(&session, &options);
	report_open(&options);
	signals_exit(run_budget(&session, &settings));
}

static const struct option_spec after_options[] = {
	{ "after", 0, "N", "the budget: 50000, 50,000, 50k, 1.5G, 1e9 or 0x1000", parse_budget, 0 },
	{ "from", 0, "LOC", "count from symbol, symbol+0x1c, file.c:41 or 0xADDRESS",
	  option_location, offsetof(struct settings, from) },
	{ "thread", 0, "Tn", "count the nth thread or process created (default T1)", option_thread,
	  offsetof(struct settings, thread) },
	{ "then", 0, "ACTION", "at the stop: trap (default), stop, kill or gdb", parse_action,
	  offsetof(struct settings, then) },
	{ 0 },
};

const struct command after_command = {
	.usage = "--after N [OPTION...] (-- CMD... | -p TID)",
	.summary = "Stop a thread after exactly N user instructions.",
	.examples = "  ibudget --after 50000 -- ./app\n"
		    "  ibudget --after 200 --from parse --then gdb -- ./app input.txt\n"
		    "  ibudget --after 1.5G --thread T2 --then kill --json -o stop.json -- ./app\n"
		    "  ibudget --after 1M --then stop -p 4242\n",
	.options = after_options,
	.can_attach = true,
	.run = run,
};
