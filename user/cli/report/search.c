// SPDX-License-Identifier: GPL-2.0
#include "base/json.h"
#include "base/log.h"
#include "base/number.h"
#include "base/text.h"
#include "cli/exit.h"
#include "cli/report/account.h"
#include "cli/report/bounds.h"
#include "cli/report/report.h"
#include "cli/report/search.h"
#include "search/output.h"

static char *as_shell_word(const char *path)
{
	g_autofree char *word = g_strconcat(*path == '-' ? "./" : "", path, NULL);

	return word[strspn(word, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_./+-")] ?
		       g_shell_quote(word) :
		       g_steal_pointer(&word);
}

static void show_output(int output, int to, const char *name)
{
	uint64_t lost = output_copy(output, to);

	if (lost)
		log_warn("%s bytes in the middle of the run's %s are left out; a replay shows them",
			 GROUPED(lost), name);
}

void search_report_output(const struct verdict *verdict)
{
	if (!verdict->witness)
		return;
	log_progress_clear();
	show_output(verdict->witness->out, STDOUT_FILENO, "stdout");
	show_output(verdict->witness->err, STDERR_FILENO, "stderr");
}

/* For one that has not been found, each value is null. */
static json_t *describe_ending(const struct finding *finding)
{
	json_t *object = json_ending(finding->ending);

	json_object_update_new(
		object,
		JSON_FIELDS({ "outcome", finding->run ? NULL : json_null() },
			    { "preemptions", json_count_if(finding->run, finding->preemptions) },
			    { "timeouts", json_count_if(finding->run, finding->timeouts) },
			    { "delay", finding->run ?
					       json_real((double)finding->delay / NS_PER_SECOND) :
					       json_null() },
			    { "schedule", json_text(finding->path) }));
	return object;
}

static json_t *describe_stalls(const struct verdict *verdict)
{
	json_t *stalls = json_array();

	for (size_t i = 0; i < verdict->nr_stalls; i++) {
		const struct finding *stall = &verdict->stalls[i];
		g_autofree char *option = verdict_delay_option(stall->delay);
		json_t *object = describe_ending(stall);

		json_object_set_new(object, "run", json_count(stall->run));
		json_object_set_new(object, "option", json_text(option));
		json_array_append_new(stalls, object);
	}
	return stalls;
}

static json_t *list_sites(const struct race_sites *sites)
{
	json_t *addresses = json_array();

	for (unsigned int i = 0; i < sites->count; i++)
		json_array_append_new(addresses, json_address(sites->at[i].pc));
	return addresses;
}

json_t *search_as_json(const struct verdict *verdict)
{
	const struct search *search = verdict->search;
	const struct finding *failure = &verdict->failure;
	bool counts = search->clock == BY_INSTRUCTIONS;
	json_t *report = JSON_FIELDS(
		{ "found", json_boolean(verdict_is_failure(verdict)) },
		{ "runs", json_count(search->runs) },
		{ "plain", json_boolean(verdict_is_failure(verdict) && failure->run == 1) },
		{ "replays", json_count(failure->confirmations) },
		{ "seed", json_count(search->seed) }, { "sites", json_count(search->sites.count) },
		{ "site_addresses", list_sites(&search->sites) },
		{ "threads", json_count(search->nr_threads) },
		{ "clock", json_string(clock_names[search->clock]) },
		{ "instructions", json_count_if(counts, search->instructions) },
		{ "grade", json_text(counts ? grade_names[search->grade] : NULL) },
		{ "seconds", json_real(search->seconds) },
		{ "interrupted", json_boolean(tool_signals.fatal) },
		{ "problem", json_text(verdict->problem) }, { "stalls", describe_stalls(verdict) },
		{ "turn_count", json_count_if(failure->run, failure->nr_turns) },
		{ "turns", json_incref(failure->turns) ?: json_array() },
		{ "waits", json_incref(failure->waits) ?: json_array() });

	json_object_update_new(report, describe_ending(failure));
	json_object_update_new(report, bounds_as_json(verdict));
	return report;
}

static void report_nothing(const struct verdict *verdict)
{
	const struct search *search = verdict->search;

	if (verdict->exhaustion.is_wanted) {
		bounds_report(verdict);
		return;
	}
	if (search->nr_threads == 1 && !search->subject.has_signals) {
		report_line("the program passes, and has one thread: there is no other schedule");
		return;
	}
	report_line(
		"%sno failure in %s run%s with seed %s, over %u site%s and %u thread%s, in %.1f s",
		tool_signals.fatal ? "interrupted: " : "", GROUPED(search->runs),
		PLURAL(search->runs), GROUPED(search->seed), search->sites.count,
		PLURAL(search->sites.count), search->nr_threads, PLURAL(search->nr_threads),
		search->seconds);
	report_plain("  that does not show that there is none: try more --runs, or another --seed");
}

/* "ends with exit 1 after 1 timeout, with threads delayed by 200 ms" */
static char *describe_finding(const struct finding *finding)
{
	g_autofree char *what = verdict_describe(finding->search, finding->ending);
	size_t count = MAX(finding->timeouts, finding->delay && !finding->signals);
	GString *text = g_string_new(what);

	if (count)
		g_string_append_printf(text, " after %s timeout%s", GROUPED(count), PLURAL(count));
	if (finding->signals)
		g_string_append_printf(text, " %s %zu signal%s", count ? "and" : "after",
				       finding->signals, PLURAL(finding->signals));
	if (finding->delay)
		g_string_append_printf(text, ", with threads delayed by %s ms",
				       GROUPED(howmany(finding->delay, NS_PER_MS)));
	return g_string_free(text, false);
}

static void report_headline(const struct finding *failure, const char *what)
{
	if (!failure->replays)
		report_line(
			"run %s %s; it is in %s, with %zu preemption%s, and has not been replayed",
			GROUPED(failure->run), what, failure->path, failure->preemptions,
			PLURAL(failure->preemptions));
	else if (failure->run == 1)
		report_line(
			"the program %s under the plain schedule too, with no preemption; replayed %u of %u times",
			what, failure->confirmations, failure->replays);
	else
		report_line("run %s %s; reduced to %zu preemption%s; replayed %u of %u times",
			    GROUPED(failure->run), what, failure->preemptions,
			    PLURAL(failure->preemptions), failure->confirmations, failure->replays);
}

static void report_failure(const struct finding *failure)
{
	g_autofree char *what = describe_finding(failure);
	g_autofree char *word = NULL;

	if (!failure->path) {
		report_line("run %s %s; it is not saved, but --seed %llu finds it again",
			    GROUPED(failure->run), what, (unsigned long long)failure->search->seed);
		return;
	}
	word = as_shell_word(failure->path);
	report_headline(failure, what);
	bounds_report_signals(failure);
	account_report(failure);
	if (input_was_piped(&failure->search->pool.input))
		report_plain("  a replay needs the same input on its stdin");
	report_plain("  debug it: ibudget replay --gdb %s", word);
}

static void report_stall(const struct finding *stall)
{
	g_autofree char *what = describe_finding(stall);
	g_autofree char *option = verdict_delay_option(stall->delay);

	report_plain("  stall: run %s %s; %s would count that%s%s", GROUPED(stall->run), what,
		     option, stall->path ? "; it is in " : "", stall->path ?: "");
}

static void report_as_text(const struct verdict *verdict)
{
	if (verdict_is_failure(verdict))
		report_failure(&verdict->failure);
	else if (!verdict->problem)
		report_nothing(verdict);
	else if (verdict->failure.path)
		report_plain("  that run is in %s", verdict->failure.path);
	for (size_t i = 0; i < verdict->nr_stalls; i++)
		report_stall(&verdict->stalls[i]);
}

int search_report(const struct verdict *verdict, bool as_json)
{
	const struct finding *failure = &verdict->failure;

	if (tool_signals.fatal && failure->path)
		log_info("interrupted: the failure may not be fully reduced");
	if (!verdict->problem && failure->confirmations < failure->replays)
		log_warn(
			"warning: the failure does not always replay; the program may depend on its files, its input or its process id");
	if (verdict->problem)
		log_warn("no verdict: %s", verdict->problem);
	if (as_json)
		report_json(search_as_json(verdict));
	else
		report_as_text(verdict);
	if (verdict->problem)
		return ERROR_FAILED;
	if (verdict_is_failure(verdict))
		return EXIT_FAILURE;
	return tool_signals.fatal ? ERROR_SIGNALLED + tool_signals.fatal : EXIT_SUCCESS;
}
