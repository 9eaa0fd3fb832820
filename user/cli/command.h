/* SPDX-License-Identifier: GPL-2.0 */
/* The commands. Each has a file of its own, and a row in main.c. */
#ifndef IBUDGET_CLI_COMMAND_H
#define IBUDGET_CLI_COMMAND_H

#include "options.h"

struct command {
	const char *name; /* NULL for the one that is run when no command is named */
	const char *usage;
	const char *summary;
	const char *examples;
	const struct option_spec *options;
	const struct option_spec *shared_options; /* more, for the same settings, or NULL */
	bool can_attach; /* with -p */
	bool runs_no_program; /* and so takes only the common options that are about the report */
	/* argv[0] is the command's name. Returns the exit status. */
	int (*run)(int argc, char **argv);
};

extern const struct command after_command;
extern const struct command stat_command;
extern const struct command trace_command;
extern const struct command mix_command;
extern const struct command list_command;
extern const struct command monitor_command;
extern const struct command doctor_command;
extern const struct command record_command;
extern const struct command replay_command;
extern const struct command explore_command;
extern const struct command gdb_script_command;

#endif
