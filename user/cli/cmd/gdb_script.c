// SPDX-License-Identifier: GPL-2.0
/* ibudget gdb-script: where the gdb extension is, and the jobs that it has the tool do. */
#include <stdio.h>

#include "cli/cmd/commands.h"
#include "cli/exit.h"
#include "debug/serve.h"
#include "debug/start.h"

static struct {
	const char *serve;
	const char *exec;
	const char *program_of;
} settings;

static int run(struct options *options)
{
	g_autofree char *path = NULL;
	GError *error = NULL;

	if (settings.exec)
		debug_become_program(settings.exec, &options->spec, &error);
	else if (options->spec.program)
		quit("gdb-script takes no argument; drop '%s'", options->spec.program[0]);
	else if (settings.serve && debug_serve(settings.serve, &options->spec, &error))
		return EXIT_SUCCESS;
	else if (!settings.serve && settings.program_of)
		debug_print_program(settings.program_of, stdout, &error);
	else if (!settings.serve)
		path = debug_script(&error);
	quit_if(error);
	if (path)
		puts(path);
	return EXIT_SUCCESS;
}

static const struct option_spec script_options[] = {
	{ "serve", 0, "FILE", "the extension's own: be its scheduler", option_string,
	  &settings.serve },
	{ "exec", 0, "FILE", "the extension's own: start its program", option_string,
	  &settings.exec },
	{ "program-of", 0, "FILE", "the extension's own: find a schedule's program", option_string,
	  &settings.program_of },
	{ 0 },
};

const struct command gdb_script_command = {
	.name = "gdb-script",
	.usage = "gdb-script",
	.summary = "Print the path of the gdb extension.",
	.examples = "  gdb -ex \"source $(ibudget gdb-script)\" ./app\n",
	.options = script_options,
	.run = run,
};
