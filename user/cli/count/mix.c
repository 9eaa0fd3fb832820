// SPDX-License-Identifier: GPL-2.0
/* ibudget mix: which instructions a program runs, and how often. */
#include <stdlib.h>
#include <string.h>

#include "command.h"
#include "message.h"
#include "number.h"
#include "profile.h"
#include "report.h"
#include "text.h"
#include "walk.h"

#define MAX_PERIOD 1000000000000ULL

enum grouping {
	BY_MNEMONIC,
	BY_CATEGORY,
	BY_SYMBOL,
};

static const char *const grouping_names[] = { "mnemonic", "category", "symbol", NULL };

static const char *const category_names[] = {
	[CATEGORY_UNDECODED] = UNDECODED,
	[CATEGORY_INTEGER_ADD] = "integer-add",
	[CATEGORY_INTEGER_MULTIPLY] = "integer-multiply",
	[CATEGORY_INTEGER_DIVIDE] = "integer-divide",
	[CATEGORY_FLOAT_ADD] = "float-add",
	[CATEGORY_FLOAT_MULTIPLY] = "float-multiply",
	[CATEGORY_FLOAT_DIVIDE] = "float-divide",
	[CATEGORY_FLOAT_OTHER] = "float-other",
	[CATEGORY_VECTOR] = "vector",
	[CATEGORY_LOAD] = "load",
	[CATEGORY_STORE] = "store",
	[CATEGORY_MOVE] = "move",
	[CATEGORY_STRING] = "string",
	[CATEGORY_LOGIC] = "logic",
	[CATEGORY_COMPARE] = "compare",
	[CATEGORY_BRANCH] = "branch",
	[CATEGORY_STACK] = "stack",
	[CATEGORY_ATOMIC] = "atomic",
	[CATEGORY_SYSTEM] = "system",
	[CATEGORY_NOP] = "nop",
	[CATEGORY_OTHER] = "other",
};

struct settings {
	struct range range;
	enum grouping by;
	bool per_thread;
	bool sample;
	bool tunes_sampling;
	struct sampling sampling;
};

struct mix {
	struct settings settings;
	struct walk walk;
	struct profile whole;
	struct profile *threads; /* T1 first, with --per-thread */
	unsigned int nr_threads;
};

static struct label *symbol_label(const struct place *place)
{
	struct label *label;
	char *name;

	if (place->symbol)
		return label_of(place->symbol);
	name = text_format("[%s]", place->module ? basename(place->module) : "unknown");
	label = label_of(name);
	free(name);
	return label;
}

static void *find_label(void *context, const struct ibudget_record *record,
			const struct instruction *instruction, const struct place *place)
{
	const struct mix *mix = context;

	(void)record;
	if (mix->settings.by == BY_SYMBOL)
		return symbol_label(place);
	return label_of(mix->settings.by == BY_CATEGORY ? category_names[instruction->category] :
							  instruction->mnemonic);
}

static struct profile *profile_of(struct mix *mix, unsigned int thread)
{
	if (thread > mix->nr_threads)
		mix->threads = must(reallocarray(mix->threads, thread, sizeof(*mix->threads)));
	while (mix->nr_threads < thread)
		mix->threads[mix->nr_threads++] = (struct profile){ 0 };
	return &mix->threads[thread - 1];
}

static void add(void *context, const struct ibudget_record *record, void *label,
		const struct burst *burst)
{
	struct mix *mix = context;

	profile_add(&mix->whole, label, burst);
	if (mix->settings.per_thread)
		profile_add(profile_of(mix, record->thread), label, burst);
}

/* What the rows of @thread, or with 0 of the whole program, stand for. */
static uint64_t instructions_of(struct mix *mix, unsigned int thread)
{
	uint64_t total = 0;

	if (!mix->settings.sample)
		return (thread ? profile_of(mix, thread) : &mix->whole)->sums.visits;
	if (thread)
		return walk_extent(&mix->walk, thread);
	for (thread = 1; thread <= mix->walk.tree.nr_threads; thread++)
		total += walk_extent(&mix->walk, thread);
	return total;
}

static bool is_biased(const struct mix *mix)
{
	return sample_late_share(&mix->whole.sums) > SAMPLE_MAX_LATE_SHARE;
}

static bool is_exact(const struct mix *mix)
{
	return walk_is_exact(&mix->walk) && !is_biased(mix);
}

static json_t *json_of_thread(struct mix *mix, unsigned int number)
{
	const struct tree_thread *thread = &mix->walk.tree.threads[number - 1];
	uint64_t count = instructions_of(mix, number);
	const struct json_field fields[] = {
		{ "name", json_thread(number) },
		{ "tid", json_integer(thread->tid) },
		{ "command", json_text(thread->name) },
		{ "instructions", json_count(count) },
		{ "rows", json_profile_rows(profile_of(mix, number), count, mix->settings.sample) },
	};

	return json_fields(fields, ARRAY_SIZE(fields));
}

static json_t *json_threads(struct mix *mix)
{
	json_t *threads = must(json_array());

	for (unsigned int number = 1; number <= mix->walk.tree.nr_threads; number++) {
		if (instructions_of(mix, number))
			json_array_append_new(threads, json_of_thread(mix, number));
	}
	return threads;
}

static void report_as_json(struct mix *mix)
{
	uint64_t count = instructions_of(mix, 0);
	bool sampled = mix->settings.sample;
	const struct json_field fields[] = {
		{ "instructions", json_count(count) },
		{ "sampled", json_boolean(sampled) },
		{ "exact", json_boolean(is_exact(mix)) },
		{ "by", json_string(grouping_names[mix->settings.by]) },
		{ "stepped", json_count(mix->whole.sums.visits) },
		{ "confidence", sampled ? json_real(SAMPLE_CONFIDENCE) : NULL },
		{ "late", sampled ? json_real(sample_late_share(&mix->whole.sums)) : NULL },
		{ "rows", json_profile_rows(&mix->whole, count, sampled) },
		{ "threads", mix->settings.per_thread ? json_threads(mix) : NULL },
	};

	report_json(json_fields(fields, ARRAY_SIZE(fields)));
}

static void report_table(struct mix *mix, unsigned int thread, const char *title)
{
	const struct profile *profile = thread ? profile_of(mix, thread) : &mix->whole;
	const char *doubt = is_exact(mix) ? "" : " (not exact)";
	uint64_t count = instructions_of(mix, thread);
	struct table_style style = {
		.heading = grouping_names[mix->settings.by],
		.sampled = mix->settings.sample,
		.bars = report_is_on_terminal(),
	};

	if (style.sampled)
		report_line("%s%s instruction%s%s; the rows are estimated from %s", title,
			    GROUPED(count), PLURAL(count), doubt, GROUPED(profile->sums.visits));
	else
		report_line("%s%s instruction%s%s", title, GROUPED(count), PLURAL(count), doubt);
	profile_report(profile, count, &style);
}

static void report_as_text(struct mix *mix)
{
	const struct tree *tree = &mix->walk.tree;

	report_table(mix, 0, "");
	for (unsigned int number = 1; mix->settings.per_thread && number <= tree->nr_threads;
	     number++) {
		char *title;

		if (!instructions_of(mix, number))
			continue;
		title = text_format("T%u (%s): ", number, tree->threads[number - 1].name);
		report_plain("%s", "");
		report_table(mix, number, title);
		free(title);
	}
}

static int run(int argc, char **argv)
{
	static struct mix mix = { .settings.range.count = IBUDGET_UNLIMITED };
	const struct settings *settings = &mix.settings;
	struct options options;
	int status;

	options_parse(&mix_command, argc, argv, &options, &mix.settings);
	if (settings->tunes_sampling && !settings->sample)
		fail("--period and --seed are for sampling; add --sample");
	report_open(&options);
	mix.walk = (struct walk){
		.range = settings->range,
		.sampling = settings->sample ? &settings->sampling : NULL,
		.wants_symbols = settings->by == BY_SYMBOL,
		.shows_progress = true,
		.notes = { find_label, NULL, &mix },
		.visit = add,
	};
	status = walk_run(&mix.walk, &options);
	if (is_biased(&mix))
		say("warning: the counter's interrupt came late for %.0f%% of the samples, which widens the intervals; raise --margin",
		    100 * sample_late_share(&mix.whole.sums));
	(options.json ? report_as_json : report_as_text)(&mix);
	tree_exit(&options, is_exact(&mix), status);
}

static const char *parse_grouping(const char *value, void *field)
{
	int grouping = option_choice(value, grouping_names);

	if (grouping < 0)
		return "is not a grouping; choose mnemonic, category or symbol";
	*(enum grouping *)field = grouping;
	return NULL;
}

static const char *parse_period(const char *value, void *field)
{
	struct settings *settings = field;
	const char *problem = number_parse(value, &settings->sampling.period);

	settings->tunes_sampling = true;
	if (!problem &&
	    (settings->sampling.period < SAMPLE_BURST || settings->sampling.period > MAX_PERIOD))
		return "is out of range; choose from 128 to 1T";
	return problem;
}

static const char *parse_seed(const char *value, void *field)
{
	struct settings *settings = field;

	settings->tunes_sampling = true;
	return number_parse(value, &settings->sampling.seed);
}

static const struct option_spec mix_options[] = {
	{ "by", 0, "GROUPING", "mnemonic (default), category or symbol", parse_grouping,
	  offsetof(struct settings, by) },
	{ "per-thread", 0, NULL, "a table for each thread and child too", option_flag,
	  offsetof(struct settings, per_thread) },
	{ "sample", 0, NULL, "estimate from random stops, at near full speed", option_flag,
	  offsetof(struct settings, sample) },
	{ "period", 0, "N", "take one sample in each N instructions", parse_period, 0 },
	{ "seed", 0, "S", "draw other samples (default 0)", parse_seed, 0 },
	{ 0 },
};

const struct command mix_command = {
	.name = "mix",
	.usage = "mix [--by GROUPING] [--skip N] [--count N] [--sample] (-- CMD... | -p PID)",
	.summary = "Count a program's instructions by mnemonic, category or symbol.",
	.examples = "  ibudget mix -- ./app\n"
		    "  ibudget mix --by category --per-thread --skip 1G --count 1M -- ./app\n"
		    "  ibudget mix --by symbol --sample -- gzip -k big.tar\n",
	.options = mix_options,
	.shared_options = range_options,
	.can_attach = true,
	.run = run,
};
