// SPDX-License-Identifier: GPL-2.0
/* ibudget mix: which instructions a program runs, and how often. */
#include <math.h>

#include "base/json.h"
#include "base/log.h"
#include "base/number.h"
#include "base/text.h"
#include "cli/cmd/commands.h"
#include "cli/exit.h"
#include "cli/report/report.h"
#include "cli/report/walk.h"
#include "count/histogram.h"

#define MAX_PERIOD 1000000000000ULL
#define MAX_NAME_WIDTH 32
#define BAR "########################"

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

static struct {
	enum grouping by;
	bool per_thread;
	bool sample;
	uint64_t period;
	struct optional_count seed;
} settings;

struct mix {
	struct sampling sampling;
	struct walk walk;
	struct labels labels;
	struct histogram whole;
	GArray *threads; /* by number, with --per-thread */
};

static void *find_label(void *context, const struct ibudget_record *record __always_unused,
			const struct instruction *instruction, const struct place *place)
{
	struct mix *mix = context;
	g_autofree char *file = NULL;
	const char *name = settings.by == BY_CATEGORY ? category_names[instruction->category] :
							instruction->mnemonic;

	if (settings.by == BY_SYMBOL) {
		file = g_strdup_printf("[%s]", place->module ? basename(place->module) : "unknown");
		name = place->symbol ?: file;
	}
	return GUINT_TO_POINTER(labels_number(&mix->labels, name));
}

static void add(void *context, const struct ibudget_record *record, void *label,
		const struct burst *burst)
{
	struct mix *mix = context;

	histogram_add(&mix->whole, GPOINTER_TO_UINT(label), burst);
	if (settings.per_thread)
		histogram_add(array_at(mix->threads, struct histogram, record->thread),
			      GPOINTER_TO_UINT(label), burst);
}

/* From here on, no @thread stands for the whole program. */
static const struct histogram *histogram_of(struct mix *mix, const struct thread *thread)
{
	return thread ? array_at(mix->threads, struct histogram, thread->event.thread) :
			&mix->whole;
}

/* What the rows stand for. */
static uint64_t instructions_of(struct mix *mix, const struct thread *thread)
{
	uint64_t total = 0;

	if (!settings.sample)
		return histogram_of(mix, thread)->sums.visits;
	if (thread)
		return walk_extent(&mix->walk, thread);
	tree_for_each(each, &mix->walk.census.target.tree)
		total += walk_extent(&mix->walk, each);
	return total;
}

static GArray *rows_of(struct mix *mix, const struct thread *thread)
{
	uint64_t instructions = instructions_of(mix, thread);

	return histogram_rows(histogram_of(mix, thread), &mix->labels, instructions);
}

static bool is_biased(const struct mix *mix)
{
	return sample_late_share(&mix->whole.sums) > SAMPLE_MAX_LATE_SHARE;
}

static bool is_exact(const struct mix *mix)
{
	return walk_is_exact(&mix->walk) && !is_biased(mix);
}

static json_t *json_rows(struct mix *mix, const struct thread *thread)
{
	g_autoptr(GArray) rows = rows_of(mix, thread);
	json_t *array = json_array();

	array_for_each(const struct histogram_row, row, rows) {
		json_t *object = JSON_FIELDS(
			{ "name", json_text(row->name) }, { "count", json_count(row->count) },
			{ "share", json_real(row->share) },
			{ "low", settings.sample ? json_real(row->interval.low) : NULL },
			{ "high", settings.sample ? json_real(row->interval.high) : NULL });

		json_array_append_new(array, object);
	}
	return array;
}

static json_t *json_of_thread(struct mix *mix, const struct thread *thread)
{
	return JSON_FIELDS({ "name", json_thread(thread->event.thread) },
			   { "tid", json_integer(thread->event.tid) },
			   { "command", json_text(thread->event.name) },
			   { "instructions", json_count(instructions_of(mix, thread)) },
			   { "rows", json_rows(mix, thread) });
}

static json_t *json_threads(struct mix *mix)
{
	json_t *threads = json_array();

	tree_for_each(thread, &mix->walk.census.target.tree) {
		if (instructions_of(mix, thread))
			json_array_append_new(threads, json_of_thread(mix, thread));
	}
	return threads;
}

static void report_as_json(struct mix *mix)
{
	report_json(JSON_FIELDS(
		{ "instructions", json_count(instructions_of(mix, NULL)) },
		{ "sampled", json_boolean(settings.sample) },
		{ "exact", json_boolean(is_exact(mix)) },
		{ "grade",
		  json_string(
			  grade_names[is_exact(mix) ? walk_grade(&mix->walk) : GRADE_BOUNDED]) },
		{ "by", json_string(grouping_names[settings.by]) },
		{ "stepped", json_count(mix->whole.sums.visits) },
		{ "confidence", settings.sample ? json_real(SAMPLE_CONFIDENCE) : NULL },
		{ "late", settings.sample ? json_real(sample_late_share(&mix->whole.sums)) : NULL },
		{ "rows", json_rows(mix, NULL) },
		{ "threads", settings.per_thread ? json_threads(mix) : NULL }));
}

static void report_rows(const GArray *rows, uint64_t instructions)
{
	const char *heading = grouping_names[settings.by];
	int count_width = (int)MAX(strlen(GROUPED(instructions)), strlen("count")),
	    width = (int)strlen(heading);
	double longest_bar = report_is_on_terminal() ? sizeof(BAR) - 1 : 0;

	array_for_each(const struct histogram_row, row, rows)
		width = MIN(MAX(width, (int)strlen(row->name)), MAX_NAME_WIDTH);
	if (rows->len)
		report_plain("%-*s  %*s    share%s", width, heading, count_width, "count",
			     settings.sample ? "     95% interval" : "");
	array_for_each(const struct histogram_row, row, rows) {
		int bar = (int)lround(row->share /
				      g_array_index(rows, struct histogram_row, 0).share *
				      longest_bar);
		g_autofree char *interval = g_strdup_printf(
			"  %5.1f to %5.1f%%", 100 * row->interval.low, 100 * row->interval.high);

		report_plain("%-*s  %*s  %6.2f%%%s%s%.*s", width, row->name, count_width,
			     GROUPED(row->count), 100 * row->share, settings.sample ? interval : "",
			     bar ? "  " : "", bar, BAR);
	}
}

static void report_table(struct mix *mix, const struct thread *thread)
{
	g_autofree char *title =
		thread ? g_strdup_printf("T%u (%s): ", thread->event.thread, thread->event.name) :
			 NULL;
	const char *doubt = is_exact(mix) ? "" : " (not exact)";
	uint64_t count = instructions_of(mix, thread);
	g_autoptr(GArray) rows = rows_of(mix, thread);

	if (settings.sample)
		report_line("%s%s instruction%s%s; the rows are estimated from %s", title ?: "",
			    GROUPED(count), PLURAL(count), doubt,
			    GROUPED(histogram_of(mix, thread)->sums.visits));
	else
		report_line("%s%s instruction%s%s", title ?: "", GROUPED(count), PLURAL(count),
			    doubt);
	report_rows(rows, count);
}

static void report_as_text(struct mix *mix)
{
	report_table(mix, NULL);
	tree_for_each(thread, &mix->walk.census.target.tree) {
		if (!settings.per_thread || !instructions_of(mix, thread))
			continue;
		report_plain("%s", "");
		report_table(mix, thread);
	}
}

static int run(struct options *options)
{
	static struct mix mix;
	int status;

	if ((settings.period || settings.seed.is_given) && !settings.sample)
		quit("--period and --seed are for sampling; add --sample");
	report_open(options);
	mix.sampling = (struct sampling){ .seed = settings.seed.value, .period = settings.period };
	mix.walk = (struct walk){
		.sampling = settings.sample ? &mix.sampling : NULL,
		.wants_symbols = settings.by == BY_SYMBOL,
		.shows_progress = true,
		.context = &mix,
		.make_note = find_label,
		.visit = add,
	};
	mix.labels = labels_new();
	mix.threads = array_new(struct histogram);
	status = walk_command(&mix.walk, options);
	if (is_biased(&mix))
		log_warn(
			"warning: the counter's interrupt came late for %.0f%% of the samples, which widens the intervals; raise --margin",
			100 * sample_late_share(&mix.whole.sums));
	(options->json ? report_as_json : report_as_text)(&mix);
	return options_status(options, is_exact(&mix), status);
}

static const char *parse_grouping(const char *value, void *field)
{
	if (!option_choice(value, grouping_names, field))
		return "is not a grouping; choose mnemonic, category or symbol";
	return NULL;
}

static const char *parse_period(const char *value, void *field)
{
	const char *problem = number_parse(value, field);

	if (!problem && (settings.period < SAMPLE_BURST || settings.period > MAX_PERIOD))
		return "is out of range; choose from 128 to 1T";
	return problem;
}

static const struct option_spec mix_options[] = {
	{ "by", 0, "GROUPING", "mnemonic (default), category or symbol", parse_grouping,
	  &settings.by },
	{ "per-thread", 0, NULL, "a table for each thread and child too", option_flag,
	  &settings.per_thread },
	{ "sample", 0, NULL, "estimate from random stops, at near full speed", option_flag,
	  &settings.sample },
	{ "period", 0, "N", "take one sample in each N instructions", parse_period,
	  &settings.period },
	{ "seed", 0, "S", "draw other samples (default 0)", option_optional, &settings.seed },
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
	.takes_range = true,
	.can_attach = true,
	.run = run,
};
