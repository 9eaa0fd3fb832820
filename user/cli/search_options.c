// SPDX-License-Identifier: GPL-2.0
#include "base/number.h"
#include "cli/exit.h"
#include "cli/search_options.h"

#define DEFAULT_RUNS 1000
#define PLAIN_LIMIT 100000000000ULL
#define PLAIN_HANG (60 * NS_PER_SECOND)
#define MAX_JOBS 256

static struct {
	struct location from;
	enum method method;
	uint64_t seed, runs, limit, jobs;
	uint64_t time, hang, max_delay;
	bool real_ids;
} settings = { .seed = 1, .jobs = 1, .max_delay = 500 * NS_PER_MS };

static const char *parse_method(const char *value, void *field)
{
	static const char *const names[] = { "mixed", "uniform", NULL };

	if (!option_choice(value, names, field))
		return "is not a strategy; choose mixed or uniform";
	return NULL;
}

const struct option_spec search_options[] = {
	{ "seed", 0, "S", "each seed is a search of its own (default 1)", option_count,
	  &settings.seed },
	{ "runs", 0, "N", "give up after N runs (default 1,000, unless --time is given)",
	  option_positive, &settings.runs },
	{ "time", 0, "T", "start no further run after 90s, 5m or 2h", option_duration,
	  &settings.time },
	{ "jobs", 'j', "JOBS", "runs at once; the result is the same", option_positive,
	  &settings.jobs },
	{ "from", 0, "LOC", "run at full speed, with no preemption, up to LOC", option_location,
	  &settings.from },
	{ "limit", 0, "N", "a run of more than N instructions is a failure", option_positive,
	  &settings.limit },
	{ "hang", 0, "T", "a run in which no thread can run for T hangs (default 5s or more)",
	  option_duration, &settings.hang },
	{ "max-delay", 0, "T", "threads may be kept waiting for T in all (default 500ms)",
	  option_duration_or_zero, &settings.max_delay },
	{ "real-ids", 0, NULL, "give the program real process ids, in no namespace", option_flag,
	  &settings.real_ids },
	{ "strategy", 0, "NAME", "mixed (default), or uniform to compare with", parse_method,
	  &settings.method },
	{ 0 },
};

bool search_options_have_an_end(void)
{
	return settings.runs || settings.time;
}

struct search search_from_options(const char *name, struct options *options)
{
	if (!options->spec.program || options->spec.tid)
		quit("%s starts its program many times; end the line with -- CMD, with no -p",
		     name);
	if (options->spec.no_pin)
		quit("a search needs the same addresses each time; drop --no-pin");
	if (options->strict)
		quit("a search reports no count that could be inexact; drop --strict");
	if (settings.jobs > MAX_JOBS)
		quit("%s jobs are too many; give at most %d", GROUPED(settings.jobs), MAX_JOBS);

	options->spec.clean_env = true;
	return (struct search){
		.subject = { .spec = &options->spec,
			     .from = settings.from.text,
			     .limit = settings.limit ?: PLAIN_LIMIT,
			     .max_delay = settings.max_delay,
			     .patience.idle = settings.hang ?: PLAIN_HANG },
		.method = settings.method,
		.seed = settings.seed,
		.max_runs = settings.runs ?: (settings.time ? UINT64_MAX : DEFAULT_RUNS),
		.max_seconds = (double)settings.time / NS_PER_SECOND,
		.jobs = settings.jobs,
		.pins_ids = !settings.real_ids,
		.has_limit = settings.limit,
		.has_hang = settings.hang,
	};
}
