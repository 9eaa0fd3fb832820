// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "cli/cmd/commands.h"
#include "cli/exit.h"

static const struct command *const commands[] = {
	&after_command,	 &stat_command,	   &trace_command,  &mix_command,   &record_command,
	&replay_command, &explore_command, &check_command,  &races_command, &gdb_script_command,
	&list_command,	 &monitor_command, &doctor_command, NULL,
};

/* A file opened later must not become stderr. The program still finds these closed. */
static void occupy_standard_descriptors(void)
{
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++) {
		if (fcntl(fd, F_GETFD) < 0 && open("/dev/null", O_RDWR | O_CLOEXEC) < 0)
			quit("cannot open /dev/null: %s; check /dev", strerror(errno));
	}
}

static void print_help(void)
{
	options_print_help(&after_command);
	puts("\nOther commands:");
	for (size_t i = 0; commands[i]; i++) {
		if (commands[i]->name)
			printf("  ibudget %s\n", commands[i]->usage);
	}
	puts("  ibudget --version\n\n"
	     "The exit status is the program's own, or 128 + its signal (133 for the trap), or:\n"
	     "  124  ended by --then kill          126  the program cannot be run\n"
	     "  125  ibudget itself failed         127  the program was not found\n"
	     "  123  a deadlock under record or replay, or an expected hang");
}

int main(int argc, char **argv)
{
	exit_prepare();
	occupy_standard_descriptors();
	if (argc < 2)
		quit("nothing to do; try ibudget --after 50000 -- ./app, or ibudget --help");
	if (!strcmp(argv[1], "--version")) {
		puts("ibudget " IBUDGET_VERSION);
		return EXIT_SUCCESS;
	}
	if (!strcmp(argv[1], "--help") || !strcmp(argv[1], "-h")) {
		print_help();
		return EXIT_SUCCESS;
	}
	if (argv[1][0] == '-')
		exit_with(after_command.run(options_parse(&after_command, argv)));
	for (size_t i = 0; commands[i]; i++) {
		if (commands[i]->name && !strcmp(argv[1], commands[i]->name))
			exit_with(commands[i]->run(options_parse(commands[i], argv + 1)));
	}
	quit("unknown command '%s'; see ibudget --help", argv[1]);
}
