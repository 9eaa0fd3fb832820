// SPDX-License-Identifier: GPL-2.0
/* ibudget --after N: stop a thread after exactly N instructions. */
#include "base/log.h"
#include "cli/cmd/commands.h"
#include "cli/exit.h"
#include "cli/report/report.h"
#include "cli/report/stop.h"
#include "debug/gdb_attach.h"

enum action {
	ACTION_TRAP,
	ACTION_STOP,
	ACTION_KILL,
	ACTION_GDB,
};

static struct {
	struct optional_count budget;
	struct location from;
	struct stop_position at;
	unsigned int thread; /* or 0 if none was given */
	enum action then;
	bool verifies;
} settings;

struct attempt {
	const struct options *options;
	GError *error;
	struct target target;
	struct budget budget;
	const struct thread *thread; /* at its stop or its end, unless there is an error */
};

static int leave_stopped(struct target *target, const struct options *options,
			 const struct ibudget_event *stop)
{
	if (target->child && !gdb_let_outlive(stop->pid, target->error))
		return ERROR_FAILED;
	gdb_leave_stopped(target, stop);
	/* JSON on stderr has the pid already, and should stay the only thing there. */
	if (!options->json || options->output)
		log_warn(
			"pid %d is stopped; debug it with gdb -p %d, or resume it with kill -CONT %d",
			stop->pid, stop->tid, stop->pid);
	return EXIT_SUCCESS;
}

static void make_attempt(void *context, struct ledger *ledger)
{
	struct attempt *attempt = context;
	const struct target_spec *spec = &attempt->options->spec;
	struct course course = { settings.budget.value, settings.at.text ? &settings.at : NULL,
				 ledger, .wants_position = report_is_wanted() && !spec->tid };

	attempt->budget =
		(struct budget){ &attempt->target, settings.thread ?: 1, course,
				 .run_to.location = settings.from.text ? &settings.from : NULL };
	if (!target_open(&attempt->target, spec, &tool_signals, &attempt->error))
		return;
	exit_guard(&attempt->target);
	attempt->thread = budget_run(&attempt->budget);
}

/* A shell in front of the program must not see it die, and go on. */
static void kill_at(struct target *target, const struct ibudget_event *end)
{
	target_abort(target);
	if (end->type != IBUDGET_EVENT_EXITED && end->pid != target->child)
		kill(end->pid, SIGKILL);
}

/* Returns the exit status, unless the run has an error. */
static int act(struct budget *budget, const struct options *options, struct ibudget_event stop)
{
	const struct ibudget_event *end = &stop;
	struct target *target = budget->target;

	if (end->type == IBUDGET_EVENT_EXITED)
		return target->child ? target_finish(target) : exit_status_of((int)end->detail);
	switch (settings.then) {
	case ACTION_STOP:
		return leave_stopped(target, options, end);
	case ACTION_KILL:
		kill_at(target, end);
		return EXIT_KILLED;
	case ACTION_GDB:
		gdb_leave_stopped(target, end);
		gdb_attach(target, end);
		break;
	case ACTION_TRAP:
		budget_trap(budget);
		break;
	}
	return *target->error ? ERROR_FAILED : target_finish(target);
}

static void discard_attempt(void *context)
{
	struct attempt *attempt = context;

	kill_at(&attempt->target, &attempt->thread->event);
	exit_guard(NULL);
	target_close(&attempt->target);
}

/* The position says which thread is counted, and from where. */
static void adopt_position(const struct options *options)
{
	const struct stop_position *at = &settings.at;
	const char *problem;

	if (settings.budget.is_given)
		quit("both --after and --at were given; choose one");
	if (options->spec.tid)
		quit("a position counts from the start of a program; drop -p, and launch it with -- CMD");
	if ((settings.thread && settings.thread != at->thread) ||
	    (settings.from.text && g_strcmp0(settings.from.text, at->from)))
		quit("the position has another thread or starting point; drop --thread and --from");
	settings.thread = at->thread;
	problem = at->from && !settings.from.text ? location_parse(at->from, &settings.from) : NULL;
	if (problem)
		quit("the position's starting point '%s' %s", at->from, problem);
}

static int run(struct options *options)
{
	static struct attempt attempt;
	struct runs_to_verify runs = { make_attempt, discard_attempt, &attempt, &attempt.error,
				       .goes_on = settings.then != ACTION_KILL };
	enum verification verification;
	bool is_exact;
	int status;

	if (settings.at.text)
		adopt_position(options);
	else if (!settings.budget.is_given)
		quit("no budget was given; add --after N, or see ibudget --help");
	options->spec.will_debug = settings.then == ACTION_GDB;
	if (options->spec.will_debug && !gdb_check(&attempt.error))
		quit_if(attempt.error);
	options_check_target(options);
	report_open(options);
	attempt.options = options;
	verification = verify(settings.verifies, options, &runs);
	if (attempt.budget.runs_on) {
		log_warn("%s", attempt.error->message);
		target_finish(&attempt.target);
		exit_with(ERROR_FAILED);
	}
	quit_if(attempt.error);
	is_exact = report_stop(&attempt.budget, attempt.thread, verification, options);
	status = act(&attempt.budget, options, attempt.thread->event);
	quit_if(attempt.error);
	exit_guard(NULL);
	target_close(&attempt.target);
	return options_status(options, is_exact, status);
}

static const char *parse_position(const char *value, void *field)
{
	return stop_position_parse(value, field);
}

static const char *parse_action(const char *value, void *field)
{
	static const char *const names[] = { "trap", "stop", "kill", "gdb", NULL };

	if (!option_choice(value, names, field))
		return "is not an action; choose trap, stop, kill or gdb";
	return NULL;
}

static const struct option_spec after_options[] = {
	{ "after", 0, "N", "the budget: 50000, 50,000, 50k, 1.5G, 1e9 or 0x1000", option_optional,
	  &settings.budget },
	{ "at", 0, "POSITION", "in its place: return to where an earlier run has stopped",
	  parse_position, &settings.at },
	{ "from", 0, "LOC", "count from symbol, symbol+0x1c, file.c:41 or 0xADDRESS",
	  option_location, &settings.from },
	{ "thread", 0, "Tn", "count the nth thread or process created (default T1)", option_thread,
	  &settings.thread },
	{ "then", 0, "ACTION", "at the stop: trap (default), stop, kill or gdb", parse_action,
	  &settings.then },
	{ "verify", 0, NULL, VERIFY_HELP, option_flag, &settings.verifies },
	{ 0 },
};

const struct command after_command = {
	.usage = "--after N [OPTION...] (-- CMD... | -p TID)",
	.summary = "Stop a thread after exactly N user instructions.",
	.examples = "  ibudget --after 50000 -- ./app\n"
		    "  ibudget --after 200 --from parse --then gdb -- ./app input.txt\n"
		    "  ibudget --after 1.5G --thread T2 --then kill --json -o stop.json -- ./app\n"
		    "  ibudget --at T1:b9120+3:0x401020 --then gdb -- ./app\n"
		    "  ibudget --after 1M --then stop -p 4242\n",
	.options = after_options,
	.can_attach = true,
	.run = run,
};
