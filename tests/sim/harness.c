// SPDX-License-Identifier: GPL-2.0
/* Usage: sim [TEST], in a directory that it may write to. */
#include <sanitizer/asan_interface.h>
#include <unistd.h>

#include "base/file.h"
#include "harness.h"

char *puppet_command[2];

/* Each run forks, which takes the longer the more freed memory is kept. */
const char *__asan_default_options(void)
{
	return "quarantine_size_mb=4";
}

unsigned int scale(unsigned int few, unsigned int many)
{
	return getenv("SIM_STRESS") ? many : few;
}

void simulate(const char *text)
{
	simulation = (struct simulation){ .trace = simulation.trace,
					  .open_handles = simulation.open_handles };
	program_assemble(&simulation.program, text);
	drive_clock = BY_INSTRUCTIONS;
}

struct result record(uint64_t seed, uint64_t quantum)
{
	return drive_record(puppet_command, SCHEDULE, seed, quantum);
}

struct result play(const char *lines)
{
	drive_write(SCHEDULE, *puppet_command, lines);
	return drive_replay(SCHEDULE);
}

void assert_trace(const char *expected)
{
	char *found = trace_text(simulation.trace);

	assert_string_equal(found, expected);
	g_free(found);
}

void assert_threads(enum trace_kind kind, const char *expected)
{
	char *found = trace_threads(simulation.trace, kind);

	assert_string_equal(found, expected);
	g_free(found);
}

void assert_ends(struct result result, const char *expected)
{
	assert_string_equal(result.text, expected);
	assert_int_equal(result.error, 0);
}

/* Nothing here has to outlast a loss of power, and the disk would take most of the time. */
int fsync(int fd G_GNUC_UNUSED)
{
	return 0;
}

int main(int argc, char **argv)
{
	char *self = file_read_link("/proc/self/exe");

	/* GLib reads this before main(). Its own allocator would hide leaks. */
	if (g_strcmp0(getenv("G_SLICE"), "always-malloc")) {
		setenv("G_SLICE", "always-malloc", true);
		execv(self, argv);
		return EXIT_FAILURE;
	}
	*puppet_command = file_beside(self, "puppet");
	g_free(self);
	simulation.trace = g_array_new(false, false, sizeof(struct trace_entry));
	drive_prepare();
	if (argc > 1)
		cmocka_set_test_filter(argv[1]);
	return !!(test_replay() + test_order() + test_time() + test_clocks() + test_search() +
		  test_exhaust() + test_rows() + test_positions() + test_leaks());
}
