// SPDX-License-Identifier: GPL-2.0
/* ibudget --after N: stop a thread after exactly N instructions. */
#include "base/log.h"
#include "base/number.h"
#include "budget/budget.h"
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
	unsigned int thread;
	enum action then;
} settings = { .thread = 1 };

static const char *parse_action(const char *value, void *field)
{
	static const char *const names[] = { "trap", "stop", "kill", "gdb", NULL };

	if (!option_choice(value, names, field))
		return "is not an action; choose trap, stop, kill or gdb";
	return NULL;
}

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

/* Returns the exit status, unless the run has an error. */
static int act(struct budget *budget, const struct options *options,
	       const struct ibudget_event *end)
{
	struct target *target = budget->target;

	if (end->type == IBUDGET_EVENT_EXITED)
		return target->child ? target_finish(target) : exit_status_of((int)end->detail);
	switch (settings.then) {
	case ACTION_STOP:
		return leave_stopped(target, options, end);
	case ACTION_KILL:
		/* A shell in front of the program must not see it die, and go on. */
		target_abort(target);
		if (end->pid != target->child)
			kill(end->pid, SIGKILL);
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

static int run_budget(struct target *target, const struct options *options)
{
	struct result result = { .budget = settings.budget.value, .from = settings.from.text };
	struct budget budget = { target, settings.thread, settings.budget.value,
				 .run_to.location = result.from ? &settings.from : NULL };
	const struct thread *thread = budget_run(&budget);

	if (budget.runs_on) {
		log_warn("%s", (*target->error)->message);
		target_finish(target);
		exit_with(ERROR_FAILED);
	}
	quit_if(*target->error);
	result.event = thread->event;
	result.started = budget.is_counting || !result.from;
	if (report_is_wanted() && thread->state != THREAD_EXITED)
		result.symbols = symbol_cache_fresh(&target->symbols, thread);
	result_report(&result, options);
	return options_status(options, result_is_exact(&result),
			      act(&budget, options, &result.event));
}

static int run(struct options *options)
{
	struct target target;
	GError *error = NULL;
	int status;

	if (!settings.budget.is_given)
		quit("no budget was given; add --after N, or see ibudget --help");
	options->spec.will_debug = settings.then == ACTION_GDB;
	if (options->spec.will_debug && !gdb_check(&error))
		quit_if(error);
	options_check_target(options);
	target_open(&target, &options->spec, &tool_signals, &error);
	quit_if(error);
	exit_guard(&target);
	report_open(options);
	status = run_budget(&target, options);
	quit_if(error);
	exit_guard(NULL);
	target_close(&target);
	return status;
}

static const struct option_spec after_options[] = {
	{ "after", 0, "N", "the budget: 50000, 50,000, 50k, 1.5G, 1e9 or 0x1000", option_optional,
	  &settings.budget },
	{ "from", 0, "LOC", "count from symbol, symbol+0x1c, file.c:41 or 0xADDRESS",
	  option_location, &settings.from },
	{ "thread", 0, "Tn", "count the nth thread or process created (default T1)", option_thread,
	  &settings.thread },
	{ "then", 0, "ACTION", "at the stop: trap (default), stop, kill or gdb", parse_action,
	  &settings.then },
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
