// SPDX-License-Identifier: GPL-2.0
/* ibudget --after N: stop a thread after exactly N instructions. */
#include <sys/wait.h>

#include "arch/arch.h"
#include "base/json.h"
#include "base/log.h"
#include "base/number.h"
#include "base/text.h"
#include "budget/budget.h"
#include "cli/cmd/commands.h"
#include "cli/exit.h"
#include "cli/report/report.h"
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

struct result {
	struct ibudget_event event; /* the stop, or the thread's exit */
	struct symbols *symbols; /* of a stopped thread; NULL if no report is wanted */
	bool started; /* false if the thread never got to --from */
};

static const char *const outcome_names[] = {
	[IBUDGET_EVENT_EXPIRED] = "expired",
	[IBUDGET_EVENT_OVERSHOT] = "overshot",
	[IBUDGET_EVENT_LOST] = "lost",
	[IBUDGET_EVENT_EXITED] = "exited",
};

static bool has_exited(const struct result *result)
{
	return result->event.type == IBUDGET_EVENT_EXITED;
}

/* A thread can be gone by the time that a late overflow would have stopped it. */
static enum ibudget_event_type outcome_of(const struct result *result)
{
	if (has_exited(result) && result->event.instructions > settings.budget.value)
		return IBUDGET_EVENT_OVERSHOT;
	return result->event.type;
}

static bool result_is_exact(const struct result *result)
{
	enum ibudget_event_type outcome = outcome_of(result);

	return outcome != IBUDGET_EVENT_OVERSHOT && outcome != IBUDGET_EVENT_LOST &&
	       !(result->event.flags & IBUDGET_E_INEXACT);
}

static bool is_bounded(const struct result *result)
{
	return result->event.flags & IBUDGET_E_BOUNDED;
}

/* Null if instructions ran uncounted, so that the true count has no upper bound. */
static json_t *json_error(const struct result *result)
{
	if (result->event.flags & IBUDGET_E_INEXACT && !is_bounded(result))
		return json_null();
	return json_count(result->event.error);
}

static void warn_if_inexact(const struct result *result)
{
	const struct ibudget_event *event = &result->event;

	if (outcome_of(result) == IBUDGET_EVENT_OVERSHOT &&
	    event->instructions == settings.budget.value)
		log_warn(
			"warning: T%u may have begun its next instruction, as the counter's interrupt came late; raise --margin, or use --engine step",
			event->thread);
	else if (outcome_of(result) == IBUDGET_EVENT_OVERSHOT)
		log_warn(
			"warning: T%u overshot its budget by %s, as the counter's interrupt came late; raise --margin, or use --engine step",
			event->thread, GROUPED(event->instructions - settings.budget.value));
	else if (outcome_of(result) == IBUDGET_EVENT_LOST)
		log_warn(
			"warning: the counter lost track of T%u, so the count is a lower bound; stop other users of perf, or use --engine step",
			event->thread);
	else if (!result_is_exact(result) && !is_bounded(result))
		log_warn("warning: the count of T%u may not be exact; use --engine step",
			 event->thread);
	if (event->error)
		log_warn(
			"warning: this machine's counter is not exact, and may have miscounted T%u by up to %s; use --engine step, or see ibudget doctor",
			event->thread, GROUPED(event->error));
}

static const char *qualifier(const struct result *result)
{
	if (result->event.error)
		return "about ";
	return result->event.type == IBUDGET_EVENT_LOST ? "at least " : "";
}

static void report_exit(const struct result *result, const char *origin)
{
	const struct ibudget_event *event = &result->event;
	const char *name = sigabbrev_np(WTERMSIG(event->detail));
	g_autofree char *killed =
		name ? g_strconcat("was killed by SIG", name, NULL) :
		       g_strdup_printf("was killed by signal %d", WTERMSIG((int)event->detail));
	const char *end = WIFSIGNALED(event->detail) ? killed : "exited";

	if (result->started)
		report_line("T%u %s after %s%s of %s instructions%s", event->thread, end,
			    qualifier(result), GROUPED(event->instructions),
			    GROUPED(settings.budget.value), origin);
	else
		report_line("T%u %s before it reached %s", event->thread, end, settings.from.text);
}

static void report_as_text(const struct result *result, const struct place *place)
{
	const struct ibudget_event *event = &result->event;
	g_autofree char *origin =
		g_strconcat(settings.from.text ? " from " : "", settings.from.text, NULL);
	g_autofree char *where = place_describe(place);

	if (has_exited(result))
		report_exit(result, origin);
	else
		report_line("T%u stopped after %s%s instruction%s%s at %s", event->thread,
			    qualifier(result), GROUPED(event->instructions),
			    PLURAL(event->instructions), origin, where);
}

static json_t *json_registers(const struct ibudget_event *event)
{
	json_t *registers = event->flags & IBUDGET_E_REGS ? json_object() : json_null();

	for (size_t i = 0; json_is_object(registers) && arch_register_names[i]; i++)
		json_object_set_new(registers, arch_register_names[i],
				    json_address(event->regs[i]));
	return registers;
}

static void report_as_json(const struct result *result, const struct place *place)
{
	const struct ibudget_event *event = &result->event;
	bool exited = has_exited(result);

	report_json(JSON_FIELDS(
		{ "outcome", json_string(outcome_names[outcome_of(result)]) },
		{ "instructions", json_count(event->instructions) },
		{ "budget", json_count(settings.budget.value) },
		{ "exact", json_boolean(result_is_exact(result)) }, { "error", json_error(result) },
		{ "engine", json_text(engine_names[event->engine]) },
		{ "steps", json_count(event->steps) }, { "skid", json_count(event->skid) },
		{ "thread", json_thread(event->thread) }, { "tid", json_integer(event->tid) },
		{ "pid", json_integer(event->pid) }, { "from", json_text(settings.from.text) },
		{ "started", json_boolean(result->started) },
		{ "exit_code",
		  json_count_if(exited && WIFEXITED(event->detail), WEXITSTATUS(event->detail)) },
		{ "signal",
		  json_count_if(exited && WIFSIGNALED(event->detail), WTERMSIG(event->detail)) },
		{ "pc", exited ? json_null() : json_address(place->pc) },
		{ "symbol", json_text(place->symbol) },
		{ "offset", json_count_if(place->symbol, place->offset) },
		{ "module", json_text(place->module) }, { "file", json_text(place->file) },
		{ "line", json_count_if(place->file, place->line) },
		{ "regs", exited ? json_null() : json_registers(event) }));
}

/* A stopped thread must still be held. */
static void result_report(const struct result *result, const struct options *options)
{
	struct place place = { 0 };

	log_progress_clear();
	warn_if_inexact(result);
	if (!report_is_wanted())
		return;
	if (!has_exited(result)) {
		place = symbols_place(result->symbols, result->event.pc);
		symbols_add_line(result->symbols, &place);
	}
	if (options->json)
		report_as_json(result, &place);
	else
		report_as_text(result, &place);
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
	struct result result = { 0 };
	struct budget budget = { target, settings.thread, settings.budget.value,
				 .run_to.location = settings.from.text ? &settings.from : NULL };
	const struct thread *thread = budget_run(&budget);

	if (budget.runs_on) {
		log_warn("%s", (*target->error)->message);
		target_finish(target);
		exit_with(ERROR_FAILED);
	}
	quit_if(*target->error);
	result.event = thread->event;
	result.started = budget.is_counting || !settings.from.text;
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
