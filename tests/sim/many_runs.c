// SPDX-License-Identifier: GPL-2.0
/*
 * Usage: many_runs RUNS PROGRAM, with the program of tests/programs/schedules/endings.c.
 *
 * The loop of test_leaks.c on the real library and module. It prints a census after each run.
 */
#include <stdio.h>

#include "census.h"
#include "mishaps.h"
#include "target/first_pid.h"

#define SCHEDULE "run.sched"
#define QUANTUM 5000

static struct result record(char *command, char *ending, uint64_t seed)
{
	return drive_record((char *[]){ command, ending, NULL }, SCHEDULE, seed, QUANTUM);
}

static struct result program_crashes(char *command)
{
	return record(command, "crash", 1);
}

static struct result program_deadlocks(char *command)
{
	return record(command, "deadlock", 1);
}

static struct result program_exits_with_1(char *command)
{
	return record(command, "fail", 1);
}

static const struct mishap own_mishaps[] = {
	{ program_crashes, 0, "signal SIGSEGV" },
	{ program_deadlocks, 0, "deadlock" },
	{ program_exits_with_1, 0, "exit 1" },
};

static bool is_as_expected(struct result result, int error, const char *words)
{
	if (result.error == error && strstr(result.text, words))
		return true;
	fprintf(stderr, "expected %d and \"%s\", but got %d and \"%s\"\n", error, words,
		result.error, result.text);
	return false;
}

static bool make_run(unsigned long run, char *command)
{
	size_t way = run / 3 % (nr_common_mishaps + ARRAY_SIZE(own_mishaps));
	const struct mishap *mishap = way < nr_common_mishaps ?
					      &common_mishaps[way] :
					      &own_mishaps[way - nr_common_mishaps];

	if (run % 3 == 2)
		return is_as_expected(mishap->run(command), mishap->error, mishap->words);
	return is_as_expected(run % 3 ? drive_replay(SCHEDULE) : record(command, NULL, run), 0,
			      "exit 0");
}

int main(int argc, char **argv)
{
	if (argc != 3)
		return EXIT_FAILURE;
	drive_prepare();
	drive_first_pid = first_pid_for(0);
	for (unsigned long run = 0; run < strtoul(argv[1], NULL, 10); run++) {
		struct census census;

		if (!make_run(run, argv[2]))
			return EXIT_FAILURE;
		census = census_take();
		printf("%zu %zu %zu %d\n", census.bytes, census.descriptors, census.mapped_files,
		       census.has_child);
		fflush(stdout);
	}
	return EXIT_SUCCESS;
}
