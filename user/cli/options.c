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
	void *fields[MAX_OPTIONS];
	struct option names[MAX_OPTIONS + 1];
	char letters[sizeof("+:") + 2UL * MAX_OPTIONS];
	int count;
};

const char *option_flag(const char *value, void *field)
{
	(void)value;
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
	int unit = option_choice(rest + strspn(rest, " "), units);

	if (unit < 0 || rest == value || !(amount >= 0))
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

int option_choice(const char *value, const char *const *names)
{
	for (int i = 0; names[i]; i++) {
		if (!strcasecmp(value, names[i]))
			return i;
	}
	return -1;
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
	int engine = option_choice(value, engine_names);

	if (engine < 0)
		return "is not an engine; choose auto, pmu or step";
	*(enum ibudget_engine *)field = engine;
	return NULL;
}

static const char *parse_margin(const char *value, void *field)
{
	struct options *options = field;

	options->spec.has_margin = true;
	return number_parse(value, &options->spec.margin);
}

static const char *parse_env(const char *value, void *field)
{
	struct options *options = field;

	if (!strcspn(value, "="))
		return "names no variable; write NAME or NAME=VALUE";
	spec_add_variable(&options->spec, value);
	return NULL;
}

static const char *parse_then(const char *value, void *field)
{
	static const char *const names[] = { "continue", "kill", NULL };
	int action = option_choice(value, names);

	*(bool *)field = action == 1;
	return action < 0 ? "is not an action; choose continue or kill" : NULL;
}

const struct option_spec range_options[] = {
	{ "skip", 0, "N", "let each thread run N instructions first, at full speed", option_count,
	  offsetof(struct range, skip) },
	{ "count", 0, "N", "take at most N instructions of each thread", option_count,
	  offsetof(struct range, count) },
	{ "thread", 0, "Tn", "take only the nth thread or process created", option_thread,
	  offsetof(struct range, thread) },
	{ "then", 0, "ACTION", "after --count: continue (default) or kill", parse_then,
	  offsetof(struct range, then_kill) },
	{ 0 },
};

#define FIELD(name) offsetof(struct options, name)
#define ALL_FIELDS 0

static const struct option_spec attach_options[] = {
	{ "pid", 'p', "TID", "attach to a running thread or process", parse_tid, FIELD(spec.tid) },
	{ 0 },
};

static const struct option_spec program_options[] = {
	{ "engine", 0, "ENGINE", "auto (default), pmu (counter, then steps) or step", parse_engine,
	  FIELD(spec.engine) },
	{ "margin", 0, "N", "step the last N instructions of a budget", parse_margin, ALL_FIELDS },
	{ "strict", 0, NULL, "exit with 125 if the result is not exact", option_flag,
	  FIELD(strict) },
	{ "no-pin", 0, NULL, "leave address randomisation, AT_RANDOM and the vDSO alone",
	  option_flag, FIELD(spec.no_pin) },
	{ "clean-env", 0, NULL, "pass on only PATH, HOME, LANG and LD_LIBRARY_PATH", option_flag,
	  FIELD(spec.clean_env) },
	{ "env", 0, "NAME[=VALUE]", "pass on or set one more variable", parse_env, ALL_FIELDS },
	{ 0 },
};

static const struct option_spec report_options[] = {
	{ "json", 0, NULL, "report as JSON", option_flag, FIELD(json) },
	{ "output", 'o', "FILE", "report to FILE (- for stdout)", option_string, FIELD(output) },
	{ "quiet", 'q', NULL, "no text report, notes or progress", option_flag, FIELD(quiet) },
	{ "help", 'h', NULL, "show this help", NULL, 0 },
	{ 0 },
};

static void add_options(struct parser *parser, const struct option_spec *spec, void *settings)
{
	for (; spec && spec->name; spec++) {
		char *letters = strchr(parser->letters, '\0');
		int row = parser->count++;

		parser->specs[row] = spec;
		parser->fields[row] = (char *)settings + spec->offset;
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
	if (command->can_attach)
		print_options(attach_options);
	if (!command->runs_no_program)
		print_options(program_options);
	print_options(report_options);
	printf("\nExamples:\n%s", command->examples);
}

void options_parse(const struct command *command, int argc, char **argv, struct options *options,
		   void *settings)
{
	/* Stop at the program's name, whose options are its own, and print no errors. */
	struct parser parser = { .letters = "+:" };
	int code;

	*options = (struct options){ 0 };
	add_options(&parser, command->options, settings);
	add_options(&parser, command->shared_options, settings);
	if (!command->runs_no_program) {
		/* A command that cannot attach says why, which is better than "unknown option". */
		add_options(&parser, attach_options, options);
		add_options(&parser, program_options, options);
	}
	add_options(&parser, report_options, options);
	while ((code = getopt_long(argc, argv, parser.letters, parser.names, NULL)) != -1) {
		int row = find_row(&parser, code);
		const char *problem;

		if (row < 0)
			refuse_option(&parser, argv[optind - 1]);
		if (code == 'h') {
			options_print_help(command);
			exit(EXIT_SUCCESS);
		}
		problem = parser.specs[row]->parse(optarg, parser.fields[row]);
		if (problem)
			quit("--%s '%s' %s", parser.specs[row]->name, optarg, problem);
	}
	if (optind < argc && command->runs_no_program)
		quit("'%s' is one word too many; write ibudget %s", argv[optind], command->usage);
	if (optind < argc)
		options->spec.program = argv + optind;
	if (options->quiet)
		log_mute();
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

void options_check_range(const struct range *range)
{
	if (range->then_kill && range->count == IBUDGET_UNLIMITED)
		quit("--then kill has no end to wait for; add --count N");
}
