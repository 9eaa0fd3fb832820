// SPDX-License-Identifier: GPL-2.0
/*
 * places PROGRAM QUESTION...: a line for each. For an address, its own file:line and that of the
 * user's code around it. For any other location, its addresses. All are as objdump shows them.
 */
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

#include "symbols/lookup.h"
#include "symbols/unwind.h"

static void print_lines(struct symbols *symbols, uint64_t pc)
{
	pid_t tid = symbols->memory.tid;
	struct thread thread = { .event = { .tid = tid, .pid = tid, .pc = pc },
				 .memory = symbols->memory };
	struct place own = symbols_place(symbols, pc), outer = unwind_from_header(symbols, &thread);

	symbols_add_line(symbols, &own);
	printf("%s:%d %s:%d", basename(own.file ?: "??"), own.line, basename(outer.file ?: "??"),
	       outer.line);
}

static void answer(struct symbols *symbols, const char *question)
{
	const struct mapped *program = symbols_file(symbols->program);
	struct location location;

	if (location_parse(question, &location))
		abort();
	if (location.kind == LOCATION_ADDRESS) {
		print_lines(symbols, location.number + program->bias);
	} else {
		const struct answer *found = lookup(program->binary, &location, ROLE_PROGRAM);

		array_for_each(const uint64_t, address, found->code)
			printf("%" PRIx64 " ", *address);
	}
	putchar('\n');
	free(location.name);
}

static void ignore(const char *domain __always_unused, GLogLevelFlags level __always_unused,
		   const char *text __always_unused, void *data __always_unused)
{
}

int main(int argc, char **argv)
{
	struct symbols *symbols;
	pid_t child = fork();

	if (!child) {
		ptrace(PTRACE_TRACEME, 0, NULL, NULL);
		_exit(execl(argv[1], argv[1], NULL));
	}
	waitpid(child, NULL, 0);
	ptrace(PTRACE_SETOPTIONS, child, NULL, PTRACE_O_EXITKILL);
	g_log_set_default_handler(ignore, NULL);
	symbols = symbols_open(&(struct memory){ .tid = child });
	for (int i = 2; i < argc; i++)
		answer(symbols, argv[i]);
	return 0;
}
