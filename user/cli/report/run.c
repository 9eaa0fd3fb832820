// SPDX-License-Identifier: GPL-2.0
#include "base/grade.h"
#include "base/json.h"
#include "base/log.h"
#include "base/number.h"
#include "base/text.h"
#include "cli/exit.h"
#include "cli/report/report.h"
#include "cli/report/run.h"

static void open_player(struct player *player, const struct options *options, GError **error)
{
	player_open(player, &options->spec, &tool_signals, error);
	quit_if(*error);
	exit_guard(&player->target);
	if (options->json)
		player->runner.traps = array_new(uint64_t);
}

void run_open(struct player *player, const struct options *options, GError **error)
{
	if (options->spec.tid)
		quit("a schedule begins with its program's first instruction; drop -p");
	open_player(player, options, error);
	report_open(options);
}

void run_open_again(struct player *player, const struct options *options)
{
	GError **error = player->target.error;
	uint64_t traps = player->target.tree.traps;

	exit_guard(NULL);
	player_close(player, true);
	signals_give_back(&tool_signals);
	g_clear_error(error);
	open_player(player, options, error);
	player->target.tree.traps = player->runner.traps_seen = traps;
}

static int compare_counts(const void *a, const void *b)
{
	return (*(const uint64_t *)a > *(const uint64_t *)b) -
	       (*(const uint64_t *)a < *(const uint64_t *)b);
}

static json_t *describe_traps(GArray *traps)
{
	unsigned int turns = traps->len;

	g_array_sort(traps, compare_counts);
	return JSON_FIELDS(
		{ "turns", json_count(turns) },
		{ "median_traps", json_count(*array_at(traps, uint64_t, turns / 2)) },
		{ "most_traps", json_count(*array_at(traps, uint64_t, less(turns, 1))) });
}

static json_t *describe_clock(const struct player *player)
{
	const struct run_clock *clock = &player->scheduler.clock;
	const struct tree *tree = &player->target.tree;
	bool counts = clock->kind == BY_INSTRUCTIONS;
	enum grade grade = grade_of(!tree->is_inexact, clock->has_counter);

	return JSON_FIELDS({ "clock", json_string(clock_names[clock->kind]) },
			   { "instructions", json_count_if(counts, tree->instructions) },
			   { "grade", json_text(counts ? grade_names[grade] : NULL) },
			   { "traps", json_count(tree->traps) },
			   { "preempted", describe_traps(player->runner.traps) },
			   { "overshoots", json_count(clock->tries.overshoots) });
}

static void report_as_json(struct player *player, const GError *divergence)
{
	const struct risks *risks = &player->scheduler.model.risks;
	const struct runner *r = &player->runner;
	json_t *warnings = json_array();
	json_t *report = JSON_FIELDS({ "outcome", json_null() }, { "turns", json_count(r->turns) },
				     { "threads", json_count(player->target.tree.nr_threads) },
				     { "exact", json_boolean(player_is_exact(player)) });

	for (size_t i = 0; i < NR_RISKS; i++) {
		if (risks->of[i])
			json_array_append_new(warnings, json_text(risks->of[i]));
	}
	json_object_update_new(report, describe_clock(player));
	json_object_update_new(report, json_ending(player_ending(player)));
	json_object_update_new(
		report,
		JSON_FIELDS({ "outcome", divergence ? json_string("diverged") : NULL },
			    { "landmarks", json_count(r->landmarks) },
			    { "other_registers", json_count(r->other_registers) },
			    { "divergence", json_text(divergence ? divergence->message : NULL) },
			    { "risks", warnings },
			    { "uncertain_from",
			      json_count_if(risks->first &&
						    player->scheduler.clock.kind == BY_INSTRUCTIONS,
					    risks->uncertain_from) },
			    { "waits", player->is_over ? player_waits(player) : json_array() }));
	report_json(report);
}

static void report_as_text(struct player *player, const char *verb)
{
	g_autofree char *end = ending_describe(player_ending(player));
	json_auto_t *waits = player->is_over ? player_waits(player) : NULL;
	uint64_t turns = player->runner.turns;

	if (!*player->target.error && player->scheduler.clock.kind != BY_INSTRUCTIONS)
		report_line("%s %s turn%s; the run ended with %s", verb, GROUPED(turns),
			    PLURAL(turns), end);
	else if (!*player->target.error)
		report_line("%s %s turn%s and %s instructions; the run ended with %s", verb,
			    GROUPED(turns), PLURAL(turns),
			    GROUPED(player->target.tree.instructions), end);
	report_waits(waits, "ibudget: ");
}

int run_finish(struct player *player, const struct options *options, const char *verb,
	       bool is_checked)
{
	bool has_ended = tree_first_has_ended(&player->target.tree);
	bool is_certain = player_is_exact(player) && !player->scheduler.model.risks.first;
	GError **error = player->target.error;
	bool has_diverged = *error;
	int status;

	if (has_diverged && !error_is_fatal(*error))
		log_warn("%s", (*error)->message);
	else if (!*error && player->target.tree.is_inexact)
		log_warn(
			"warning: this machine's counter is not exact, so neither are these turns; use --engine step");
	if (!error_is_fatal(*error) && options->json)
		report_as_json(player, *error);
	else if (!error_is_fatal(*error) && report_is_wanted())
		report_as_text(player, verb);
	exit_guard(NULL);
	status = player_close(player, false);
	if (error_is_fatal(*error))
		quit_if(*error);
	if (has_diverged)
		return tool_signals.interruption ? ERROR_SIGNALLED + tool_signals.interruption :
						   ERROR_FAILED;
	if (is_checked)
		status = EXIT_SUCCESS;
	return options_status(options, is_certain,
			      has_ended || is_checked ? status : EXIT_DEADLOCK);
}
