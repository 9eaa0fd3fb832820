// SPDX-License-Identifier: GPL-2.0
/* ibudget explore: search for a schedule under which a program fails. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "command.h"
#include "explain.h"
#include "message.h"
#include "number.h"
#include "picture.h"
#include "reduce.h"
#include "report.h"
#include "schedule/setup.h"
#include "signals.h"
#include "text.h"

#define DEFAULT_RUNS 1000
#define PLAIN_LIMIT 100000000000ULL
#define MAX_JOBS 256

struct settings {
	const char *path;
	struct location from;
	enum method method;
	uint64_t seed, runs, limit, jobs;
	double seconds;
	bool only_find;
};

/* The program's own name, and never that of a file that exists. */
static char *default_path(const char *program)
{
	char *path = text_format("%s.sched", basename(program));

	for (unsigned int number = 2; !access(path, F_OK); number++) {
		free(path);
		path = text_format("%s-%u.sched", basename(program), number);
	}
	return path;
}

static char *as_shell_word(const char *path)
{
	const char *dot = *path == '-' ? "./" : "";
	char *word, *end;

	if (!path[strspn(path,
			 "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_./+-")])
		return text_format("%s%s", dot, path);
	word = must(calloc(strlen(path) + 2, sizeof("'\\''")));
	end = stpcpy(stpcpy(word, "'"), dot);
	for (; *path; path++)
		end = *path == '\'' ? stpcpy(end, "'\\''") : mempcpy(end, path, 1);
	*end = '\'';
	return word;
}

static char *describe_failure(const struct search *search, struct ending ending)
{
	char *end, *text;

	if (ending.kind == ENDING_NONE)
		return text_format("goes past the limit of %s instructions",
				   GROUPED(search->subject.limit));
	if (ending.kind == ENDING_DEADLOCK)
		return text_format("deadlocks");
	end = ending_describe(ending);
	text = text_format("ends with %s", end);
	free(end);
	return text;
}

static void report_as_json(const struct search *search, const struct outcome *failure,
			   const struct finding *finding, const char *path)
{
	static const char *const outcomes[] = { "limit", "exited", "signalled", "deadlock" };
	struct ending ending = failure ? failure->ending : (struct ending){ 0 };
	const struct json_field fields[] = {
		{ "found", json_boolean(failure) },
		{ "runs", json_count(search->runs) },
		{ "outcome", failure ? json_string(outcomes[ending.kind]) : json_null() },
		{ "exit_code",
		  ending.kind == ENDING_EXIT ? json_integer(ending.number) : json_null() },
		{ "signal",
		  ending.kind == ENDING_SIGNAL ? json_integer(ending.number) : json_null() },
		{ "preemptions",
		  failure ? json_count(script_preemptions(&failure->script)) : json_null() },
		{ "plain", json_boolean(failure && search->runs == 1) },
		{ "schedule", json_text(finding->account ? path : NULL) },
		{ "replays", json_count(finding->confirmations) },
		{ "seed", json_count(search->seed) },
		{ "sites", json_count(search->sites.count) },
		{ "threads", json_count(search->nr_threads) },
		{ "instructions", json_count(search->instructions) },
		{ "seconds", json_real(search->seconds) },
		{ "interrupted", json_boolean(workers_interruption()) },
		{ "turns",
		  json_incref(json_object_get(finding->account, "turns")) ?: json_array() },
		{ "waits",
		  json_incref(json_object_get(finding->account, "waits")) ?: json_array() },
	};

	report_json(json_fields(fields, ARRAY_SIZE(fields)));
}

static void report_nothing(const struct search *search)
{
	if (search->nr_threads == 1) {
		report_line("the program passes, and has one thread: there is no other schedule");
		return;
	}
	report_line(
		"%sno failure in %s run%s with seed %s, over %u site%s and %u thread%s, in %.1f s",
		workers_interruption() ? "interrupted: " : "", GROUPED(search->runs),
		PLURAL(search->runs), GROUPED(search->seed), search->sites.count,
		PLURAL(search->sites.count), search->nr_threads, PLURAL(search->nr_threads),
		search->seconds);
	report_plain("  that does not show that there is none: try more --runs, or another --seed");
}

static void report_failure(const struct search *search, const struct outcome *failure,
			   const struct finding *finding, const char *path)
{
	size_t preemptions = script_preemptions(&failure->script);
	char *what = describe_failure(search, failure->ending), *word = as_shell_word(path);

	if (!finding->account) {
		report_line("run %s %s; it is not saved, but --seed %llu finds it again",
			    GROUPED(search->runs), what, (unsigned long long)search->seed);
	} else {
		if (search->runs == 1)
			report_line(
				"the program %s under the plain schedule too, with no preemption; replayed %u of %d times",
				what, finding->confirmations, CONFIRMATIONS);
		else
			report_line(
				"run %s %s; reduced to %zu preemption%s; replayed %u of %d times",
				GROUPED(search->runs), what, preemptions, PLURAL(preemptions),
				finding->confirmations, CONFIRMATIONS);
		picture_report(finding->account);
		report_plain("  debug it: ibudget replay --gdb %s", word);
	}
	free(word);
	free(what);
}

/* Says once what each run would have to say of the machine. */
static void check_machine(const struct options *options)
{
	struct ibudget_request request;
	struct session session;

	session_open(&session, options);
	request = drive_request(&session);
	session_announce_stepping(&session, &request);
	session_close(&session);
}

static int explore(struct search *search, const struct options *options,
		   const struct settings *settings)
{
	const char *path = settings->path;
	const struct outcome *failure = NULL;
	struct finding finding = { 0 };
	struct worker *failed;

	check_machine(options);
	report_open(options);
	workers_prepare();
	failed = search_run(search);
	if (failed && settings->only_find) {
		failure = failed->outcome;
		worker_show_output(failed);
	} else if (failed) {
		reduce(search, failed);
		if (workers_interruption())
			note("interrupted: the failure is not fully reduced");
		workers_forgive_ctrl_c();
		failure = failed->outcome;
		finding = explain(search, failure, path);
		worker_show_output(failed);
		if (finding.confirmations < CONFIRMATIONS && !workers_must_stop())
			say("warning: the failure does not always replay; the program may depend on its files, its input or its process id");
	}
	if (options->json)
		report_as_json(search, failure, &finding, path);
	else if (failure)
		report_failure(search, failure, &finding, path);
	else
		report_nothing(search);
	if (!failure && workers_interruption())
		return EXIT_SIGNALLED + workers_interruption();
	return !!failure;
}

static int run(int argc, char **argv)
{
	struct settings settings = { .seed = 1, .jobs = 1 };
	static struct options options, of_trials;
	static struct search search;
	char *problem;

	options_parse(&explore_command, argc, argv, &options, &settings);
	if (!options.program || options.tid)
		fail("explore starts its program many times; end the line with -- CMD, with no -p");
	if (options.no_pin)
		fail("a search needs the same addresses each time; drop --no-pin");
	if (options.strict)
		fail("a search reports no count that could be inexact; drop --strict");
	if (settings.jobs > MAX_JOBS)
		fail("%s jobs are too many; give at most %d", GROUPED(settings.jobs), MAX_JOBS);
	settings.path = settings.path ?: default_path(options.program[0]);
	problem = settings.only_find ? NULL : schedule_try_saving(settings.path);
	if (problem)
		fail("%s", problem);
	if (schedule_is_stream(settings.path))
		fail("the schedule is read back to confirm it, so '%s' will not do; name a file",
		     settings.path);
	options.clean_env = true;
	of_trials = options;
	of_trials.output = NULL;
	search = (struct search){
		.subject = { .options = &of_trials,
			     .from = settings.from.text,
			     .limit = settings.limit ?: PLAIN_LIMIT },
		.method = settings.method,
		.seed = settings.seed,
		.max_runs = settings.runs	     ?:
				    settings.seconds ? UINT64_MAX :
						       DEFAULT_RUNS,
		.max_seconds = settings.seconds,
		.jobs = settings.jobs,
		.has_limit = settings.limit,
	};
	setup_from_options(&search.subject.schedule, &options);
	signals_exit(explore(&search, &options, &settings));
}

static const char *parse_time(const char *value, void *field)
{
	static const char *const units[] = { "", "s", "sec", "ms", "m", "min", "h", NULL };
	static const double seconds[] = { 1, 1, 1, 0.001, 60, 60, 3600 };
	char *rest;
	double amount = strtod(value, &rest);
	int unit = option_choice(rest + strspn(rest, " "), units);

	if (unit < 0 || !(amount > 0))
		return "is not a length of time; write 90, 90s, 1.5m or 2h";
	*(double *)field = amount * seconds[unit];
	return NULL;
}

static const char *parse_method(const char *value, void *field)
{
	static const char *const names[] = { "mixed", "uniform", NULL };
	int method = option_choice(value, names);

	*(enum method *)field = method;
	return method < 0 ? "is not a strategy; choose mixed or uniform" : NULL;
}

#define FIELD(name) offsetof(struct settings, name)

static const struct option_spec explore_options[] = {
	{ "seed", 0, "S", "each seed is a search of its own (default 1)", option_count,
	  FIELD(seed) },
	{ "runs", 0, "N", "give up after N runs (default 1,000, unless --time is given)",
	  option_positive, FIELD(runs) },
	{ "time", 0, "T", "give up after 90s, 5m or 2h", parse_time, FIELD(seconds) },
	{ "jobs", 'j', "JOBS", "runs at once; the result is the same", option_positive,
	  FIELD(jobs) },
	{ "schedule", 0, "FILE", "where to save the failure (default PROGRAM.sched)", option_string,
	  FIELD(path) },
	{ "from", 0, "LOC", "run at full speed, with no preemption, up to LOC", option_location,
	  FIELD(from) },
	{ "limit", 0, "N", "a run of more than N instructions is a failure", option_positive,
	  FIELD(limit) },
	{ "only-find", 0, NULL, "do not reduce, save or explain the failure", option_flag,
	  FIELD(only_find) },
	{ "strategy", 0, "NAME", "mixed (default), or uniform to compare with", parse_method,
	  FIELD(method) },
	{ 0 },
};

const struct command explore_command = {
	.name = "explore",
	.usage = "explore [--seed S] [--runs N] [--time T] [-j JOBS] [--schedule FILE] -- CMD...",
	.summary = "Search for a schedule under which a program fails, and save the smallest.",
	.examples = "  ibudget explore --schedule bug.sched -- ./bank\n"
		    "  ibudget explore --time 10m -j 8 --from serve -- ./server --self-test\n",
	.options = explore_options,
	.run = run,
};
