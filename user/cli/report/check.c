// SPDX-License-Identifier: GPL-2.0
#include "base/json.h"
#include "base/log.h"
#include "base/number.h"
#include "base/text.h"
#include "cli/exit.h"
#include "cli/report/check.h"
#include "cli/report/report.h"
#include "cli/report/search.h"

static const char *const standing_names[] = {
	[STANDING_REACHED] = "reached",
	[STANDING_GONE] = "gone",
	[STANDING_UNREACHED] = "not reached",
	[STANDING_ALONE] = "alone",
};

static bool has_failed(const struct check *check)
{
	return check->still_replays || check->torn || verdict_is_failure(check->verdict);
}

static bool has_passed(const struct check *check)
{
	return check->is_complete && !has_failed(check) && !check->verdict->problem &&
	       !tool_signals.fatal;
}

static json_t *json_text_if_any(const char *text)
{
	return json_text(*text ? text : NULL);
}

static json_t *describe_place(const struct check *check, unsigned int index)
{
	const struct sketch *old = &check->clues->at[index].sketch;
	struct match match = likeness_match(check->clues, index, check->leads);
	const struct sketch *new = match.lead ? &match.lead->sketch : &(struct sketch){ 0 };

	return JSON_FIELDS(
		{ "function", json_text_if_any(*old->function ? old->function : new->function) },
		{ "variable", json_text_if_any(old->variable) },
		{ "text", json_text_if_any(old->text) }, { "file", json_text_if_any(new->file) },
		{ "line", json_count_if(new->line, new->line) },
		{ "state", json_text(check->is_complete ? standing_names[match.standing] : NULL) });
}

static void report_as_json(const struct check *check, const char *path)
{
	json_t *report = search_as_json(check->verdict), *places = json_array();

	for (unsigned int i = 0; i < check->clues->count; i++) {
		if (check->clues->at[i].threads)
			json_array_append_new(places, describe_place(check, i));
	}
	if (check->still_replays) {
		json_object_update_new(report, json_ending(check->saved->expect));
		json_object_set_new(report, "schedule", json_text(path));
	}
	if (check->torn)
		json_object_set_new(report, "outcome", json_string("race"));
	json_object_update_new(report, JSON_FIELDS({ "found", json_boolean(has_failed(check)) },
						   { "passed", json_boolean(has_passed(check)) },
						   { "runs_around", json_count(check->runs) },
						   { "places", places }));
	report_json(report);
}

static char *line_of_place(const struct check *check, unsigned int index)
{
	struct match match = likeness_match(check->clues, index, check->leads);
	const struct sketch *new = match.lead ? &match.lead->sketch : &(struct sketch){ 0 };
	struct clue clue = check->clues->at[index];
	g_autofree char *place = NULL;

	if (match.standing == STANDING_REACHED && *new->function)
		clue.sketch = *new;
	place = clue_describe(&clue);
	if (!new->line)
		return g_strdup_printf("%s: %s", standing_names[match.standing], place);
	return g_strdup_printf("%s: %s (%s:%d)", standing_names[match.standing], place, new->file,
			       new->line);
}

/* A line may both read and write. */
static void report_places(const struct check *check)
{
	g_autoptr(GHashTable) said = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

	for (unsigned int i = 0; check->is_complete && i < check->clues->count; i++) {
		char *line = check->clues->at[i].threads ? line_of_place(check, i) : NULL;

		if (line && g_hash_table_add(said, line))
			report_plain("  %s", line);
	}
}

static void report_torn(const struct sketch *sketch)
{
	g_autofree char *place = clue_describe(&(struct clue){ .sketch = *sketch });
	g_autofree char *line = g_strdup_printf(" (%s:%d)", sketch->file, sketch->line);

	report_line("the race is still there, at %s%s", place, sketch->line ? line : "");
	report_plain("  that is now one instruction, which loads and stores, and is not atomic");
	report_plain("  another thread has changed its data while one stood in front of it");
	report_plain(
		"  on several CPUs that loses updates; to get a schedule, check a build with -O0");
}

static void report_as_text(const struct check *check, const char *path)
{
	const struct search *search = check->verdict->search;
	g_autofree char *what = verdict_describe(search, check->saved->expect);

	if (check->still_replays) {
		report_line("the program still %s under the very turns of %s", what, path);
		return;
	}
	if (check->torn) {
		report_torn(&check->torn->sketch);
		return;
	}
	if (has_passed(check))
		report_line(
			"passed: no failure in %s schedules around the places of %s, nor in %s other run%s",
			GROUPED(check->runs), path, GROUPED(search->runs - check->runs),
			PLURAL(search->runs - check->runs));
	else if (tool_signals.fatal)
		report_line("interrupted: no verdict after %s run%s", GROUPED(search->runs),
			    PLURAL(search->runs));
	report_places(check);
	if (has_passed(check) && check->clues->are_guessed)
		report_plain(
			"  the file does not say which lines raced, so each stop stood for its whole function");
}

int check_report(const struct check *check, const char *path, bool as_json)
{
	const struct verdict *verdict = check->verdict;

	if (verdict->failure.run && !as_json)
		return search_report(verdict, false);
	if (verdict->problem)
		log_warn("no verdict: %s", verdict->problem);
	(as_json ? report_as_json : report_as_text)(check, path);
	if (has_failed(check))
		return EXIT_FAILURE;
	if (has_passed(check))
		return EXIT_SUCCESS;
	return tool_signals.fatal ? ERROR_SIGNALLED + tool_signals.fatal : ERROR_FAILED;
}
