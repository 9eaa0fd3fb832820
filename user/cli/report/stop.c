// SPDX-License-Identifier: GPL-2.0
#include <sys/wait.h>

#include "arch/arch.h"
#include "base/grade.h"
#include "base/json.h"
#include "base/log.h"
#include "base/number.h"
#include "base/text.h"
#include "cli/report/report.h"
#include "cli/report/stop.h"

struct result {
	struct ibudget_event event; /* the stop, or the thread's exit */
	const struct course *course;
	uint64_t budget;
	const char *from;
	bool started; /* false if the thread never got to --from */
	enum verification verification;
	char *position; /* or NULL */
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
	const struct stop_position *goal = result->course->goal;

	if (has_exited(result) && goal && goal->is_by_branches &&
	    result->event.branches > goal->count)
		return IBUDGET_EVENT_OVERSHOT;
	if (has_exited(result) && result->event.instructions > result->budget)
		return IBUDGET_EVENT_OVERSHOT;
	return result->event.type;
}

static bool result_is_exact(const struct result *result)
{
	enum ibudget_event_type outcome = outcome_of(result);

	return outcome != IBUDGET_EVENT_OVERSHOT && outcome != IBUDGET_EVENT_LOST &&
	       !(result->event.flags & IBUDGET_E_INEXACT);
}

static enum grade grade_of_result(const struct result *result)
{
	return verified_grade(
		result->verification,
		grade_of(result_is_exact(result), result->course->trust.has_used_counter));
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

	if (outcome_of(result) == IBUDGET_EVENT_OVERSHOT && result->budget == IBUDGET_UNLIMITED)
		log_warn(
			"warning: T%u went past the position, as it took another path or the counter's interrupt came late; run it as before, or use --engine step",
			event->thread);
	else if (outcome_of(result) == IBUDGET_EVENT_OVERSHOT &&
		 event->instructions == result->budget)
		log_warn(
			"warning: T%u may have begun its next instruction, as the counter's interrupt came late; raise --margin, or use --engine step",
			event->thread);
	else if (outcome_of(result) == IBUDGET_EVENT_OVERSHOT)
		log_warn(
			"warning: T%u overshot its budget by %s, as the counter's interrupt came late; raise --margin, or use --engine step",
			event->thread, GROUPED(event->instructions - result->budget));
	else if (outcome_of(result) == IBUDGET_EVENT_LOST)
		log_warn(
			"warning: the counter lost track of T%u, so the count is a lower bound; stop other users of perf, or use --engine step",
			event->thread);
	else if (!result_is_exact(result) && !is_bounded(result) && !result->verification)
		log_warn("warning: the count of T%u may not be exact; use --engine step",
			 event->thread);
	if (event->error && !result->course->trust.has_warned &&
	    !warn_of_host(result->verification))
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

	if (result->started && result->course->goal)
		report_line("T%u %s after %s%s instructions%s, and not at the position",
			    event->thread, end, qualifier(result), GROUPED(event->instructions),
			    origin);
	else if (result->started)
		report_line("T%u %s after %s%s of %s instructions%s", event->thread, end,
			    qualifier(result), GROUPED(event->instructions),
			    GROUPED(result->budget), origin);
	else
		report_line("T%u %s before it reached %s", event->thread, end, result->from);
}

static void report_as_text(const struct result *result, const struct place *place)
{
	const struct ibudget_event *event = &result->event;
	g_autofree char *origin = g_strconcat(result->from ? " from " : "", result->from, NULL);
	g_autofree char *where = place_describe(place);

	if (has_exited(result))
		report_exit(result, origin);
	else
		report_line("T%u stopped after %s%s instruction%s%s at %s", event->thread,
			    qualifier(result), GROUPED(event->instructions),
			    PLURAL(event->instructions), origin, where);
	/* Scripts take the report of a plain, exact stop to be one line. */
	if (result->position &&
	    (report_is_on_terminal() || !result_is_exact(result) || result->verification))
		report_line("the count is %s; to return here: --at %s",
			    grade_names[grade_of_result(result)], result->position);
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
		{ "budget", json_count_if(!result->course->goal, result->budget) },
		{ "exact", json_boolean(result_is_exact(result)) }, { "error", json_error(result) },
		{ "grade", json_string(grade_names[grade_of_result(result)]) },
		{ "position", json_text(result->position) },
		{ "engine", json_text(engine_names[event->engine]) },
		{ "steps", json_count(event->steps) }, { "skid", json_count(event->skid) },
		{ "thread", json_thread(event->thread) }, { "tid", json_integer(event->tid) },
		{ "pid", json_integer(event->pid) }, { "from", json_text(result->from) },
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

/* An attached thread's count starts where no other run can. */
static char *position_of(const struct result *result, const struct target *target)
{
	struct stop_position position = stop_position_of(
		&result->event, !target->spec->no_pin && !target->randomised, result->from);

	if (target->spec->tid || has_exited(result) || result->event.type == IBUDGET_EVENT_LOST)
		return NULL;
	/* The way there may not have been stepped, which alone tells a position by its branches. */
	if (result->course->goal && result->event.type == IBUDGET_EVENT_EXPIRED)
		return g_strdup(result->course->goal->text);
	return stop_position_format(&position);
}

static struct result result_of(struct budget *budget, const struct thread *thread,
			       enum verification verification)
{
	const struct location *from = budget->run_to.location;
	struct result result = { trust_judge(&budget->course.trust, &thread->event),
				 &budget->course,
				 budget->course.count,
				 .from = from ? from->text : NULL,
				 .started = budget->is_counting || !from,
				 .verification = verification };
	struct ibudget_event *event = &result.event;

	if (budget->course.lacks_branches)
		event->flags |= IBUDGET_E_BRANCHES_INEXACT;
	if (verification == VERIFICATION_FAILED && budget->course.trust.has_used_counter)
		event->flags = (event->flags | IBUDGET_E_INEXACT) & ~IBUDGET_E_BOUNDED;
	return result;
}

bool report_stop(struct budget *budget, const struct thread *thread, enum verification verification,
		 const struct options *options)
{
	struct result result = result_of(budget, thread, verification);
	struct place place = { 0 };

	log_progress_clear();
	warn_if_inexact(&result);
	if (!report_is_wanted())
		return result_is_exact(&result);
	if (!has_exited(&result)) {
		struct symbols *symbols = symbol_cache_fresh(&budget->target->symbols, thread);

		place = symbols_place(symbols, result.event.pc);
		symbols_add_line(symbols, &place);
	}
	result.position = position_of(&result, budget->target);
	(options->json ? report_as_json : report_as_text)(&result, &place);
	g_free(result.position);
	return result_is_exact(&result);
}
