// SPDX-License-Identifier: GPL-2.0
/* Who runs next, and who is woken first, as docs/schedules.md and docs/gdb.md promise. */
#include "harness.h"

#define SEEDS 20

/* T2, T3 and T4 wait on one futex. T1 wakes one at a time, and lets it make its note. */
#define QUEUE                                                                                      \
	"spawn waiter; spawn waiter; spawn waiter\n"                                               \
	"repeat 3; lap: wake q 1; sleep 1000; again lap; quit 0\n"                                 \
	"waiter: wait q 0; note; exit"

static const unsigned int orders[][4] = {
	{ 2, 3, 4 }, { 2, 4, 3 }, { 3, 2, 4 }, { 3, 4, 2 }, { 4, 2, 3 }, { 4, 3, 2 },
};

static void write_queue(const unsigned int *order)
{
	char lines[128];

	g_snprintf(lines, sizeof(lines),
		   "run T1 3\nrun T%u until block\nrun T%u until block\nrun T%u until block",
		   order[0], order[1], order[2]);
	drive_write(SCHEDULE, *puppet_command, lines);
}

static void assert_woken_in(const unsigned int *order)
{
	char expected[16];

	g_snprintf(expected, sizeof(expected), "%u %u %u", order[0], order[1], order[2]);
	assert_threads(TRACE_NOTE, expected);
}

/* The stop comes once all three wait, and they come back to their calls in the order @back. */
static struct result debug(const unsigned int *back)
{
	struct schedule plan __cleanup(schedule_free) = schedule_new();
	struct target_spec spec = { .program = puppet_command, .clock = drive_clock };
	struct player player;
	GError *error = NULL;
	struct turn turn;

	assert_true(schedule_load(&plan, SCHEDULE, &error));
	assert_true(player_open(&player, &spec, &drive_signals, &error));
	assert_true(target_start(&player.target, &player.scheduler.request));
	player_join(&player, &plan, SCHEDULE, MODEL_DEBUGGED, 1, player.scheduler.host);
	while (player_has_lines(&player) && player_next(&player, &turn))
		runner_run(&player.runner, &turn);
	device_stop_and_continue(player.target.device, back);
	assert_true(scheduler_listen(&player.scheduler, 0));
	player_play(&player);
	return drive_finish(&player);
}

static void waiters_are_woken_in_the_order_in_which_they_blocked(void **state G_GNUC_UNUSED)
{
	simulate(QUEUE);
	for (size_t i = 0; i < ARRAY_SIZE(orders); i++) {
		write_queue(orders[i]);
		assert_ends(drive_replay(SCHEDULE), "exit 0");
		assert_woken_in(orders[i]);
	}
}

static void the_stop_of_a_debugger_leaves_the_wake_order_as_it_was(void **state G_GNUC_UNUSED)
{
	simulate(QUEUE);
	for (size_t i = 0; i < ARRAY_SIZE(orders); i++) {
		write_queue(orders[i]);
		for (size_t j = 0; j < ARRAY_SIZE(orders); j++) {
			assert_ends(debug(orders[j]), "exit 0");
			assert_woken_in(orders[i]);
		}
	}
}

static void woken_threads_run_in_order_of_creation_behind_their_waker(void **state G_GNUC_UNUSED)
{
	simulate("spawn waiter; spawn waker; spawn waiter; spawn waiter; join 2; quit 0\n"
		 "waiter: wait q 0; note; exit\n"
		 "waker: wake q 3; exit");
	assert_ends(play("run T1 until block\nrun T5 until block\nrun T2 until block\n"
			 "run T4 until block\nrun T3 until exit"),
		    "exit 0");
	assert_threads(TRACE_NOTE, "4 5 2");
}

static void behind_the_last_line_threads_take_turns_of_100000(void **state G_GNUC_UNUSED)
{
	simulate("spawn work; spawn work; spawn work; join 3; quit 0\n"
		 "work: repeat 110000; lap: again lap; exit");
	assert_ends(play("run T1 until block\nrun T2 7"), "exit 0");
	assert_trace("T1:5 T2:7 T3:100000 T4:100000 T2:100000 T3:10002 T4:10002 T1:1");
}

static void a_yield_ends_a_turn(void **state G_GNUC_UNUSED)
{
	simulate("spawn work; spawn work; join 3; quit 0; work: add 1; yield; yield; exit");
	assert_ends(play(""), "exit 0");
	assert_trace("T1:4 T2:2 T3:2 T2:1 T3:1 T2:1 T3:1 T1:1");
}

/* With such a quantum, nothing else gives the woken thread a chance to come first. */
static void a_recorded_turn_ends_when_it_wakes_a_thread(void **state G_GNUC_UNUSED)
{
	unsigned int handed_over = 0;

	simulate("spawn waiter; sleep 1000; wake q 1; note; join 2; quit 0\n"
		 "waiter: wait q 0; note; exit");
	for (unsigned int seed = 0; seed < SEEDS; seed++) {
		char *order;

		assert_ends(record(seed, UINT32_MAX), "exit 0");
		order = trace_threads(simulation.trace, TRACE_NOTE);
		handed_over += !strcmp(order, "2 1");
		g_free(order);
	}
	assert_in_range(handed_over, 1, SEEDS - 1);
}

int test_order(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(waiters_are_woken_in_the_order_in_which_they_blocked),
		cmocka_unit_test(the_stop_of_a_debugger_leaves_the_wake_order_as_it_was),
		cmocka_unit_test(woken_threads_run_in_order_of_creation_behind_their_waker),
		cmocka_unit_test(behind_the_last_line_threads_take_turns_of_100000),
		cmocka_unit_test(a_yield_ends_a_turn),
		cmocka_unit_test(a_recorded_turn_ends_when_it_wakes_a_thread),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
