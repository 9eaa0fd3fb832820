/* SPDX-License-Identifier: GPL-2.0 */
/* The command line: the options that commands share, and the parser for their own. */
#ifndef IBUDGET_CLI_OPTIONS_H
#define IBUDGET_CLI_OPTIONS_H

#include "base/error.h"
#include "count/walk.h"

struct options {
	char **words; /* that these were parsed from, the command's name first */
	struct target_spec spec;
	struct range range;
	bool strict;
	bool json;
	bool quiet;
	const char *output;
};

/* Tables of these end with an empty row. */
struct option_spec {
	const char *name;
	char letter;
	const char *value_name; /* NULL for an option that takes no value */
	const char *help;
	/* Stores @value in @field. Returns NULL, or what is wrong, to follow the quoted value. */
	const char *(*parse)(const char *value, void *field);
	void *field;
};

struct optional_count {
	bool is_given;
	uint64_t value;
};

const char *option_flag(const char *value, void *field); /* bool */
const char *option_string(const char *value, void *field); /* const char * */
const char *option_thread(const char *value, void *field); /* unsigned int */
const char *option_count(const char *value, void *field); /* uint64_t */
const char *option_optional(const char *value, void *field); /* struct optional_count */
const char *option_positive(const char *value, void *field); /* uint64_t, not 0 */
const char *option_duration(const char *value, void *field); /* uint64_t nanoseconds, not 0 */
const char *option_duration_or_zero(const char *value, void *field);
const char *option_location(const char *value, void *field); /* struct location */
/* Finds @value in @names, which ends with NULL. */
bool option_choice(const char *value, const char *const *names, unsigned int *index);

struct command {
	const char *name; /* NULL for the one that is run when no command is named */
	const char *usage;
	const char *summary;
	const char *examples;
	const struct option_spec *options;
	const struct option_spec *shared_options; /* with other commands; or NULL */
	bool takes_range;
	bool takes_clock;
	bool can_attach; /* with -p */
	bool runs_no_program; /* and so takes only the common options that are about the report */
	int (*run)(struct options *options); /* returns the exit status */
};

/* Fills in the command's own fields too. Handles --help. A later call overwrites the result. */
struct options *options_parse(const struct command *command, char **words);
/* For a command whose first word is a schedule: returns that, and leaves any program. */
const char *options_take_schedule(const struct command *command, struct options *options);
void options_print_help(const struct command *command);
/* For a command that launches a program or attaches to one: it must do just one of the two. */
void options_check_target(const struct options *options);

/* The exit status of a command that has made its report. */
static inline int options_status(const struct options *options, bool is_exact, int status)
{
	return options->strict && !is_exact ? ERROR_FAILED : status;
}

#endif
