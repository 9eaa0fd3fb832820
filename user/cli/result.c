// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>

#include "message.h"
#include "number.h"
#include "report.h"
#include "result.h"
#include "symbols.h"
#include "text.h"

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
	if (has_exited(result) && result->event.instructions > result->budget)
		return IBUDGET_EVENT_OVERSHOT;
	return result->event.type;
}

bool result_is_exact(const struct result *result)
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

	if (outcome_of(result) == IBUDGET_EVENT_OVERSHOT && event->instructions == result->budget)
		say("warning: T%u may have begun its next instruction, as the counter's interrupt came late; raise --margin, or use --engine step",
		    event->thread);
	else if (outcome_of(result) == IBUDGET_EVENT_OVERSHOT)
		say("warning: T%u overshot its budget by %s, as the counter's interrupt came late; raise --margin, or use --engine step",
		    event->thread, GROUPED(event->instructions - result->budget));
	else if (outcome_of(result) == IBUDGET_EVENT_LOST)
		say("warning: the counter lost track of T%u, so the count is a lower bound; stop other users of perf, or use --engine step",
		    event->thread);
	else if (!result_is_exact(result) && !is_bounded(result))
		say("warning: the count of T%u may not be exact; use --engine step", event->thread);
	if (event->error)
		say("warning: this machine's counter is not exact, and may have miscounted T%u by up to %s; use --engine step, or see ibudget doctor",
		    event->thread, GROUPED(event->error));
}

static const char *qualifier(const struct result *result)
{
	if (result->event.error)
		return "about ";
	return result->event.type == IBUDGET_EVENT_LOST ? "at least " : "";
}

static char *signal_name(int number)
{
	const char *name = sigabbrev_np(number);

	return name ? text_format("SIG%s", name) : text_format("signal %d", number);
}

static void report_exit(const struct result *result, const char *origin)
{
	const struct ibudget_event *event = &result->event;
	char *name = signal_name(WTERMSIG(event->detail));
	char *end = WIFSIGNALED(event->detail) ? text_format("was killed by %s", name) :
						 text_format("exited");

	if (result->started)
		report_line("T%u %s after %s%s of %s instructions%s", event->thread, end,
			    qualifier(result), GROUPED(event->instructions),
			    GROUPED(result->budget), origin);
	else
		report_line("T%u %s before it reached %s", event->thread, end, result->from);
	free(end);
	free(name);
}

static void report_as_text(const struct result *result, const struct place *place)
{
	const struct ibudget_event *event = &result->event;
	char *origin = result->from ? text_format(" from %s", result->from) : text_format("%s", "");
	char *where = place_describe(place);

	if (has_exited(result))
		report_exit(result, origin);
	else
		report_line("T%u stopped after %s%s instruction%s%s at %s", event->thread,
			    qualifier(result), GROUPED(event->instructions),
			    PLURAL(event->instructions), origin, where);
	free(where);
	free(origin);
}

static json_t *json_integer_if(bool is_known, json_int_t value)
{
	return is_known ? json_integer(value) : json_null();
}

static void report_as_json(const struct result *result, const struct place *place)
{
	const struct ibudget_event *event = &result->event;
	bool exited = has_exited(result);
	const struct json_field fields[] = {
		{ "outcome", json_string(outcome_names[outcome_of(result)]) },
		{ "instructions", json_count(event->instructions) },
		{ "budget", json_count(result->budget) },
		{ "exact", json_boolean(result_is_exact(result)) },
		{ "error", json_error(result) },
		{ "engine", json_text(engine_names[event->engine]) },
		{ "steps", json_count(event->steps) },
		{ "skid", json_count(event->skid) },
		{ "thread", json_thread(event->thread) },
		{ "tid", json_integer(event->tid) },
		{ "pid", json_integer(event->pid) },
		{ "from", json_text(result->from) },
		{ "started", json_boolean(result->started) },
		{ "exit_code",
		  json_integer_if(exited && WIFEXITED(event->detail), WEXITSTATUS(event->detail)) },
		{ "signal",
		  json_integer_if(exited && WIFSIGNALED(event->detail), WTERMSIG(event->detail)) },
		{ "pc", exited ? json_null() : json_address(place->pc) },
		{ "symbol", json_text(place->symbol) },
		{ "offset", json_integer_if(place->symbol, (json_int_t)place->offset) },
		{ "module", json_text(place->module) },
		{ "file", json_text(place->file) },
		{ "line", json_integer_if(place->file, place->line) },
		{ "regs", exited ? json_null() : json_registers(event) },
	};

	report_json(json_fields(fields, ARRAY_SIZE(fields)));
}

void result_report(const struct result *result, const struct options *options)
{
	struct symbols symbols = { 0 };
	struct place place = { 0 };

	progress_clear();
	warn_if_inexact(result);
	if (!report_is_wanted())
		return;
	if (!has_exited(result)) {
		symbols_open(&symbols, result->event.tid);
		place = symbols_place(&symbols, result->event.pc);
		symbols_add_line(&symbols, &place);
	}
	if (options->json)
		report_as_json(result, &place);
	else
		report_as_text(result, &place);
	symbols_close(&symbols);
}
