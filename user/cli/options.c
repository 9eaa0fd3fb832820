// SPDX-License-Identifier: GPL-2.0
#include <getopt.h>
#include <unistd.h>

#include "base/location.h"
#include "base/log.h"
#include "base/number.h"
#include "cli/exit.h"
#include "cli/options.h"

#define MAX_OPTIONS 64
/* In nanoseconds: as good as for ever, and ten times as long still fits. */
#define LONGEST_DURATION 1e18
/* getopt_long() returns this plus the row for an option that has no letter. */
#define FIRST_ROW_CODE 256

/* The command's options and the common ones, in the forms that getopt_long() takes. */
struct parser {
	const struct option_spec *specs[MAX_OPTIONS];
	struct option names[MAX_OPTIONS + 1];
	char letters[sizeof("+:") + 2UL * MAX_OPTIONS];
	int count;
};

static struct options common;

const char *option_flag(const char *value __always_unused, void *field)
{
	*(bool *)field = true;
	return NULL;
}

const char *option_string(const char *value, void *field)
{
	*(const char **)field = value;
	return *value ? NULL : "is empty; give it a value";
}

const char *option_thread(const char *value, void *field)
{
	return number_parse_thread(value, field);
}

const char *option_count(const char *value, void *field)
{
	return number_parse(value, field);
}

const char *option_optional(const char *value, void *field)
{
	struct optional_count *count = field;

	count->is_given = true;
	return number_parse(value, &count->value);
}

const char *option_positive(const char *value, void *field)
{
	return number_parse(value, field) ?:
		       *(uint64_t *)field ? NULL :
					    "is too few; give 1 or more";
}

const char *option_duration_or_zero(const char *value, void *field)
{
	static const char *const units[] = { "", "s", "sec", "us", "ms", "m", "min", "h", NULL };
	static const double nanoseconds[] = { 1e9, 1e9, 1e9, 1e3, 1e6, 60e9, 60e9, 3600e9 };
	char *rest;
	double amount = strtod(value, &rest);
	unsigned int unit;

	if (!option_choice(rest + strspn(rest, " "), units, &unit) || rest == value ||
	    !(amount >= 0))
		return "is not a length of time; write 500ms, 90, 90s, 1.5m or 2h";
	*(uint64_t *)field = (uint64_t)MIN(amount * nanoseconds[unit] + 0.5, LONGEST_DURATION);
	return NULL;
}

const char *option_duration(const char *value, void *field)
{
	return option_duration_or_zero(value, field) ?:
		       *(uint64_t *)field	     ? NULL :
						       "is not a length of time; give more than 0";
}

const char *option_location(const char *value, void *field)
{
	return location_parse(value, field);
}

bool option_choice(const char *value, const char *const *names, unsigned int *index)
{
	for (*index = 0; names[*index]; ++*index) {
		if (!strcasecmp(value, names[*index]))
			return true;
	}
	return false;
}

static const char *parse_tid(const char *value, void *field)
{
	pid_t *tid = field;

	if (!number_parse_id(value, tid) || !*tid)
		return "is not a process or thread id; find one with ps -eL";
	return NULL;
}

static const char *parse_engine(const char *value, void *field)
{
	if (!option_choice(value, engine_names, field))
		return "is not an engine; choose auto, pmu or step";
	return NULL;
}

static const char *parse_clock(const char *value, void *field)
{
	if (!option_choice(value, clock_names, field))
		return "is not a clock; choose auto, branches, instructions or none";
	return NULL;
}

static const char *parse_margin(const char *value, void *field)
{
	common.spec.has_margin = true;
	return number_parse(value, field);
}

static const char *parse_env(const char *value, void *field)
{
	if (!strcspn(value, "="))
		return "names no variable; write NAME or NAME=VALUE";
	spec_add_variable(field, value);
	return NULL;
}

static const char *parse_then(const char *value, void *field)
{
	static const char *const names[] = { "continue", "kill", NULL };
	unsigned int action;

	if (!option_choice(value, names, &action))
		return "is not an action; choose continue or kill";
	*(bool *)field = action;
	return NULL;
}

static const struct option_spec range_options[] = {
	{ "skip", 0, "N", "let each thread run N instructions first, at full speed", option_count,
	  &common.range.skip },
	{ "count", 0, "N", "take at most N instructions of each thread", option_count,
	  &common.range.count },
	{ "thread", 0, "Tn", "take only the nth thread or process created", option_thread,
	  &common.range.thread },
	{ "then", 0, "ACTION", "after --count: continue (default) or kill", parse_then,
	  &common.range.then_kill },
	{ 0 },
};

static const struct option_spec clock_options[] = {
	{ "clock", 0, "CLOCK", "auto (default), branches, instructions or none", parse_clock,
	  &common.spec.clock },
	{ 0 },
};

static const struct option_spec attach_options[] = {
	{ "pid", 'p', "TID", "attach to a running thread or process", parse_tid, &common.spec.tid },
	{ 0 },
};

static const struct option_spec program_options[] = {
	{ "engine", 0, "ENGINE", "auto (default), pmu (counter, then steps) or step", parse_engine,
	  &common.spec.engine },
	{ "margin", 0, "N", "step the last N instructions of a budget", parse_margin,
	  &common.spec.margin },
	{ "strict", 0, NULL, "exit with 125 if the result is not exact", option_flag,
	  &common.strict },
	{ "no-pin", 0, NULL, "leave addresses, AT_RANDOM, process ids and the CPU's answers alone",
	  option_flag, &common.spec.no_pin },
	{ "clean-env", 0, NULL, "pass on only PATH, HOME, LANG and LD_LIBRARY_PATH", option_flag,
	  &common.spec.clean_env },
	{ "env", 0, "NAME[=VALUE]", "pass on or set one more variable", parse_env, &common.spec },
	{ 0 },
};

static const struct option_spec report_options[] = {
	{ "json", 0, NULL, "report as JSON", option_flag, &common.json },
	{ "output", 'o', "FILE", "report to FILE (- for stdout)", option_string, &common.output },
	{ "quiet", 'q', NULL, "no text report, notes or progress", option_flag, &common.quiet },
	{ "help", 'h', NULL, "show this help", NULL, NULL },
	{ 0 },
};

static void add_options(struct parser *parser, const struct option_spec *spec)
{
	for (; spec && spec->name; spec++) {
		char *letters = strchr(parser->letters, '\0');
		int row = parser->count++;

		parser->specs[row] = spec;
		parser->names[row] = (struct option){
			.name = spec->name,
			.has_arg = spec->value_name ? required_argument : no_argument,
			.val = spec->letter ? spec->letter : FIRST_ROW_CODE + row,
		};
		letters[0] = spec->letter;
		letters[1] = spec->letter && spec->value_name ? ':' : '\0';
	}
}

static int find_row(const struct parser *parser, int code)
{
	for (int row = 0; row < parser->count; row++) {
		if (parser->names[row].val == code)
			return row;
	}
	return -1;
}

static _Noreturn void refuse_option(const struct parser *parser, const char *word)
{
	int row = find_row(parser, optopt);

	if (row >= 0 && parser->specs[row]->value_name)
		quit("%s needs a value; write %s %s", word, word, parser->specs[row]->value_name);
	if (row >= 0)
		quit("--%s takes no value; leave it out", parser->specs[row]->name);
	if (optopt)
		quit("unknown option '-%c'; see ibudget --help", optopt);
	quit("unknown or ambiguous option '%s'; see ibudget --help", word);
}

static void print_options(const struct option_spec *spec)
{
	for (; spec && spec->name; spec++) {
		g_autofree char *name =
			g_strdup_printf("%s %s", spec->name, spec->value_name ?: "");

		if (spec->letter)
			printf("  -%c, --%-17s %s\n", spec->letter, name, spec->help);
		else
			printf("      --%-17s %s\n", name, spec->help);
	}
}

void options_print_help(const struct command *command)
{
	printf("Usage: ibudget %s\n\n%s\n\nOptions:\n", command->usage, command->summary);
	print_options(command->options);
	print_options(command->shared_options);
	if (command->takes_range)
		print_options(range_options);
	if (command->takes_clock)
		print_options(clock_options);
	if (command->can_attach)
		print_options(attach_options);
	if (!command->runs_no_program)
		print_options(program_options);
	print_options(report_options);
	printf("\nExamples:\n%s", command->examples);
}

struct options *options_parse(const struct command *command, char **words)
{
	/* Stop at the program's name, whose options are its own, and print no errors. */
	struct parser parser = { .letters = "+:" };
	int count = (int)g_strv_length(words), code;

	common = (struct options){ .words = words, .range.count = IBUDGET_UNLIMITED };
	add_options(&parser, command->options);
	add_options(&parser, command->shared_options);
	if (command->takes_range)
		add_options(&parser, range_options);
	if (command->takes_clock)
		add_options(&parser, clock_options);
	if (!command->runs_no_program) {
		/* A command that cannot attach says why, which is better than "unknown option". */
		add_options(&parser, attach_options);
		add_options(&parser, program_options);
	}
	add_options(&parser, report_options);
	while ((code = getopt_long(count, words, parser.letters, parser.names, NULL)) != -1) {
		int row = find_row(&parser, code);
		const char *problem;

		if (row < 0)
			refuse_option(&parser, words[optind - 1]);
		if (code == 'h') {
			options_print_help(command);
			exit(EXIT_SUCCESS);
		}
		problem = parser.specs[row]->parse(optarg, parser.specs[row]->field);
		if (problem)
			quit("--%s '%s' %s", parser.specs[row]->name, optarg, problem);
	}
	if (optind < count && command->runs_no_program)
		quit("'%s' is one word too many; write ibudget %s", words[optind], command->usage);
	if (optind < count)
		common.spec.program = words + optind;
	if (common.quiet)
		log_mute();
	return &common;
}

/* Options may stand on either side of the file. The parser stops at the first word that is none. */
const char *options_take_schedule(const struct command *command, struct options *options)
{
	char **file = options->spec.program;
	const char *path;

	if (!file)
		quit("no schedule was given; name its file, or see ibudget %s --help",
		     command->name);
	path = *file;
	if (!strcmp(file[-1], "--")) {
		file += 1 + (file[1] && !strcmp(file[1], "--"));
		options->spec.program = *file ? file : NULL;
		return path;
	}
	memmove(file, file + 1, g_strv_length(file) * sizeof(*file));
	optind = 0;
	options_parse(command, options->words);
	if (options->spec.program && strcmp(options->spec.program[-1], "--") != 0)
		quit("'%s' follows the schedule; put -- in front of a command",
		     options->spec.program[0]);
	return path;
}

void options_check_target(const struct options *options)
{
	const struct target_spec *spec = &options->spec;

	if (!spec->program && !spec->tid)
		quit("no program to run; end the line with -- CMD, or attach with -p TID");
	if (spec->program && spec->tid)
		quit("both -p and the program '%s' were given; choose one", spec->program[0]);
	if (spec->tid && (spec->clean_env || spec->variables))
		quit("a running program has its environment already; drop --clean-env and --env");
}
