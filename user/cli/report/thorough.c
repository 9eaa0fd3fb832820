// SPDX-License-Identifier: GPL-2.0
#include <math.h>

#include "base/json.h"
#include "cli/report/thorough.h"

static json_t *json_skids(const struct skids *skids)
{
	bool has_any = skids->lost < skids->count;

	if (!skids->count)
		return json_null();
	return JSON_FIELDS({ "samples", json_count(skids->count) },
			   { "lost", json_count(skids->lost) },
			   { "least", json_count_if(has_any, skids_at(skids, 0)) },
			   { "median", json_count_if(has_any, skids_at(skids, 0.5)) },
			   { "p99", json_count_if(has_any, skids_at(skids, 0.99)) },
			   { "p999", json_count_if(has_any, skids_at(skids, 0.999)) },
			   { "most", json_count_if(has_any, skids_at(skids, 1)) });
}

/* NULL, to be left out, if there was no such trial. */
static json_t *json_score(const struct trials *trials, enum trial_kind kind)
{
	static const uint64_t none[NR_FINDINGS];
	const struct score *score = &trials->scores[kind];
	const uint64_t *findings = score->findings;
	bool is_stop = kind == TRIAL_STOPS || kind == TRIAL_BRANCH_STOPS;
	bool is_total = kind == TRIAL_TOTALS || kind == TRIAL_BRANCH_TOTALS;

	if (!memcmp(findings, none, sizeof(none)))
		return NULL;
	return JSON_FIELDS(
		{ "exact", json_count(findings[FINDING_EXACT]) },
		{ "doubted", json_count(findings[FINDING_DOUBTED]) },
		{ "off", json_count(findings[FINDING_OFF]) },
		{ "late", json_count(findings[FINDING_LATE]) },
		{ "wrong", json_count(findings[FINDING_WRONG]) },
		{ "traps", is_stop ? json_count(score->traps) : NULL },
		{ "largest_error", is_total ? json_integer(score->largest_error) : NULL });
}

static json_t *json_trials(const struct trials *trials)
{
	return JSON_FIELDS({ "stepping", json_score(trials, TRIAL_STEPPING) },
			   { "stops", json_score(trials, TRIAL_STOPS) },
			   { "branch_stops", json_score(trials, TRIAL_BRANCH_STOPS) },
			   { "totals", json_score(trials, TRIAL_TOTALS) },
			   { "branch_totals", json_score(trials, TRIAL_BRANCH_TOTALS) });
}

json_t *json_thorough(const struct thorough *thorough)
{
	json_t *by_workload = json_object();

	for (unsigned int kind = 0; kind < nr_workloads; kind++) {
		if (thorough->trials[kind].workload)
			json_object_set_new(by_workload, workloads[kind].name,
					    json_trials(&thorough->trials[kind]));
	}
	return JSON_FIELDS({ "seconds", json_count(lround(thorough->seconds)) },
			   { "rounds", json_count(thorough->rounds) },
			   { "skid", json_skids(&thorough->instruction_skids) },
			   { "branch_skid", json_skids(&thorough->branch_skids) },
			   { "workloads", by_workload });
}
