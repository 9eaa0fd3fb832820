// SPDX-License-Identifier: GPL-2.0
/*
 * A blocking system call is one row of the table in user/os/syscalls.c. Each call is tried with its
 * row, without it, and with the row alone under a number that Linux does not have.
 */
#include <sys/syscall.h>

#include "harness.h"
#include "machine.h"
#include "model/deadlock.h"
#include "os/syscalls.h"

#define UNUSED_NUMBER 500
#define TIMEOUT 20000000
#define WITH_TIMEOUT(text) text " " G_STRINGIFY(TIMEOUT)

enum table {
	TABLE_AS_IT_IS,
	TABLE_WITH_THE_ROW_MOVED,
	TABLE_WITHOUT_THE_ROW,
};

static enum table table;
static long subject;

const struct syscall *__real_syscall_of(long nr);
const struct syscall *__wrap_syscall_of(long nr);

const struct syscall *__wrap_syscall_of(long nr)
{
	if (table != TABLE_AS_IT_IS && nr == subject)
		return __real_syscall_of(UNUSED_NUMBER);
	if (table == TABLE_WITH_THE_ROW_MOVED && nr == UNUSED_NUMBER)
		return __real_syscall_of(subject);
	return __real_syscall_of(nr);
}

static void simulate_with(const char *text, long nr, enum table wanted)
{
	simulate(text);
	subject = nr;
	table = wanted;
	if (wanted == TABLE_WITH_THE_ROW_MOVED)
		*(nr == SYS_recvmmsg ? &simulation.recvmmsg : &simulation.epoll_pwait2) =
			UNUSED_NUMBER;
}

static int put_table_back(void **state G_GNUC_UNUSED)
{
	table = TABLE_AS_IT_IS;
	return 0;
}

/* Runs T1 into its wait, which is to be named with @words. Returns what the policy does then. */
static int choice_in_wait(const char *words)
{
	struct schedule plan __cleanup(schedule_free) = schedule_new();
	struct target_spec spec = { .program = puppet_command, .clock = drive_clock };
	struct player player;
	GError *error = NULL;
	struct choice choice;
	char *wait;

	assert_true(player_open(&player, &spec, &drive_signals, &error));
	assert_true(player_start(&player, &plan, SCHEDULE));
	runner_run(&player.runner, &(struct turn){ .kind = TURN_UNTIL_BLOCK, .thread = 1 });
	wait = wait_describe(&player.scheduler.model.wakers, &player.target.symbols,
			     tree_thread(&player.target.tree, 1));
	choice = policy_choose(&player.policy, &player.scheduler.model);
	assert_int_equal(drive_finish(&player).error, 0);
	assert_contains(wait, words);
	g_free(wait);
	return choice.kind;
}

/* Returns whether the wait is a deadlock. */
static bool check_wait(const char *words)
{
	return choice_in_wait(words) == CHOICE_OVER;
}

/* How much more time the program's last reading shows than its instructions have taken. */
static int64_t time_waited(void)
{
	const struct trace_entry *reading;

	assert_ends(play(""), "exit 0");
	reading = &g_array_index(simulation.trace, struct trace_entry, simulation.trace->len - 1);
	assert_int_equal(reading->kind, TRACE_READING);
	return reading->value - (UPTIME + reading->time + COST_OF_A_READING);
}

static void check_timeout(const char *text, long nr)
{
	for (enum table with = 0; with < TABLE_WITHOUT_THE_ROW; with++) {
		simulate_with(text, nr, with);
		assert_int_equal(time_waited(), TIMEOUT);
	}
}

static void its_row_names_recvmmsg_and_makes_it_a_deadlock(void **state G_GNUC_UNUSED)
{
	for (enum table with = 0; with < TABLE_WITHOUT_THE_ROW; with++) {
		simulate_with("sockets; recvmmsg; quit 0", SYS_recvmmsg, with);
		assert_true(check_wait("for input on descriptor 3 (socket)"));
	}
	simulate_with("sockets; recvmmsg; quit 0", SYS_recvmmsg, TABLE_WITHOUT_THE_ROW);
	assert_false(check_wait("in a system call that seldom waits (number 299)"));
}

static void its_row_gives_recvmmsg_the_timeout_of_its_socket(void **state G_GNUC_UNUSED)
{
	const char *text = WITH_TIMEOUT("sockets; socket_timeout") "; recvmmsg; clock; quit 0";

	check_timeout(text, SYS_recvmmsg);
	/* The tool keeps a socket's timeout from the kernel, so nothing would end this wait. */
	simulate_with(text, SYS_recvmmsg, TABLE_WITHOUT_THE_ROW);
	assert_int_equal(choice_in_wait("(number 299)"), CHOICE_LISTEN);
}

static void its_row_names_epoll_pwait2_and_makes_it_a_deadlock(void **state G_GNUC_UNUSED)
{
	for (enum table with = 0; with < TABLE_WITHOUT_THE_ROW; with++) {
		simulate_with("sockets; epoll_pwait2 0; quit 0", SYS_epoll_pwait2, with);
		assert_true(check_wait("for one of its descriptors: 3 (socket)"));
	}
	simulate_with("sockets; epoll_pwait2 0; quit 0", SYS_epoll_pwait2, TABLE_WITHOUT_THE_ROW);
	assert_false(check_wait("in a system call that seldom waits (number 441)"));
}

static void its_row_gives_epoll_pwait2_its_timeout(void **state G_GNUC_UNUSED)
{
	const char *text = WITH_TIMEOUT("sockets; epoll_pwait2") "; clock; quit 0";

	check_timeout(text, SYS_epoll_pwait2);
	simulate_with(text, SYS_epoll_pwait2, TABLE_WITHOUT_THE_ROW);
	assert_int_equal(time_waited(), 0);
}

int test_rows(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(its_row_names_recvmmsg_and_makes_it_a_deadlock),
		cmocka_unit_test(its_row_gives_recvmmsg_the_timeout_of_its_socket),
		cmocka_unit_test(its_row_names_epoll_pwait2_and_makes_it_a_deadlock),
		cmocka_unit_test(its_row_gives_epoll_pwait2_its_timeout),
	};

	return cmocka_run_group_tests(tests, NULL, put_table_back);
}
