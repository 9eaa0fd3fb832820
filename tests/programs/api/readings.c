// SPDX-License-Identifier: GPL-2.0
/*
 * Calls for the time that a thread answers itself.
 *
 * BUILD: -libudget -Wl,-z,now
 */
#include <stdint.h>
#include <sys/time.h>
#include <time.h>

#include "turns.h"

#define READS 5

static struct ibudget_readings readings = {
	.time = 999999000,
	.step = 400,
	.count = READS,
	.until = IBUDGET_UNLIMITED,
	.dials = { { SYS_clock_gettime, 1 << CLOCK_MONOTONIC, 1, 0, 1, 7000000000 },
		   { SYS_gettimeofday, 1, 1000, 1, 0, 50000000000 } },
};

static int order(uint64_t count)
{
	return ibudget_rearm(handle, REQUEST(.flags = TURNS | IBUDGET_F_TOTAL | IBUDGET_F_READINGS,
					     .thread = 1, .count = count,
					     .readings = (uintptr_t)&readings));
}

static enum ibudget_event_type run_with_readings(uint64_t count)
{
	CHECK_EQ(order(count), 0);
	await_quiet();
	return latest[1].type;
}

static pid_t start_reader(void (*body)(void))
{
	struct ibudget_intercept rules = { .size = sizeof(rules) };
	pid_t pid = start(body);

	rules.rules[SYS_clock_gettime] = rules.rules[SYS_gettimeofday] = IBUDGET_RULE_ALWAYS;
	CHECK_EQ(ibudget_intercept(handle, &rules), 0);
	return pid;
}

static void check_each_reading(void)
{
	struct timespec time = { 0 };
	struct timeval day = { 0 };

	SYS(syscall(SYS_clock_gettime, CLOCK_MONOTONIC, &time));
	CHECK(time.tv_sec == 7 && time.tv_nsec == 999999400);
	SYS(syscall(SYS_gettimeofday, &day, NULL));
	CHECK(day.tv_sec == 50 && day.tv_usec == 999999);
	SYS(syscall(SYS_clock_gettime, CLOCK_MONOTONIC, &time));
	CHECK(time.tv_sec == 8 && time.tv_nsec == 200);
}

CASE(each_reading_is_a_step_later_on_any_dial)
{
	pid_t pid = start_reader(check_each_reading);

	CHECK_EQ(run_with_readings(IBUDGET_UNLIMITED), IBUDGET_EVENT_EXITED);
	CHECK_EQ(latest[1].readings, 3);
	expect_status(pid, 0);
}

static void read_for_ever(void)
{
	struct timespec time = { 0 };

	for (;;)
		syscall(SYS_clock_gettime, CLOCK_MONOTONIC, &time);
}

/* Goes by holds in front of each call, and returns the length of a lap. */
static uint64_t measure_a_lap(void)
{
	uint64_t first;

	CHECK_EQ(turn(1), IBUDGET_EVENT_SYSCALL);
	first = latest[1].instructions;
	CHECK_EQ(decide(1, IBUDGET_CALL_RETURN, 0), IBUDGET_EVENT_SYSCALL);
	CHECK_EQ(latest[1].readings, 0);
	return latest[1].instructions - first;
}

CASE(a_reading_counts_as_one_instruction_and_each_limit_holds)
{
	pid_t pid = start_reader(read_for_ever);
	uint64_t lap = measure_a_lap(), count = latest[1].instructions;

	CHECK_EQ(run_with_readings(IBUDGET_UNLIMITED), IBUDGET_EVENT_SYSCALL);
	CHECK_EQ(latest[1].readings, READS);
	CHECK_EQ(latest[1].instructions, count += READS * lap);

	readings.until = count + 2 * lap;
	CHECK_EQ(run_with_readings(IBUDGET_UNLIMITED), IBUDGET_EVENT_SYSCALL);
	CHECK_EQ(latest[1].readings, READS + 2);
	CHECK_EQ(latest[1].instructions, count += 2 * lap);

	readings.until = IBUDGET_UNLIMITED;
	CHECK_EQ(run_with_readings(count + lap + 1), IBUDGET_EVENT_EXPIRED);
	CHECK_EQ(latest[1].readings, READS + 4);
	CHECK_EQ(latest[1].instructions, count + lap + 1);

	/* The three that were left have gone with their request. */
	CHECK_EQ(turn(1), IBUDGET_EVENT_SYSCALL);
	CHECK_EQ(latest[1].readings, READS + 4);
	SYS(kill(pid, SIGKILL));
}

static void ask_what_no_dial_shows(void)
{
	void *page = mmap(NULL, 1, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	struct timespec time = { 0 };

	syscall(SYS_clock_gettime, CLOCK_REALTIME, &time);
	syscall(SYS_clock_gettime, 32 + CLOCK_MONOTONIC, &time);
	syscall(SYS_gettimeofday, &time, &time);
	syscall(SYS_clock_gettime, CLOCK_MONOTONIC, page);
	syscall(SYS_clock_gettime, CLOCK_MONOTONIC, -4096L);
}

CASE(another_key_or_a_bad_address_is_left_to_the_owner)
{
	pid_t pid = start_reader(ask_what_no_dial_shows);

	for (int i = 0; i < 5; i++) {
		rearm(REQUEST(.flags = TURNS | IBUDGET_F_READINGS, .thread = 1,
			      .count = IBUDGET_UNLIMITED, .readings = (uintptr_t)&readings,
			      .call = i ? IBUDGET_CALL_RETURN : IBUDGET_CALL_ASK));
		await_quiet();
		CHECK_EQ(latest[1].type, IBUDGET_EVENT_SYSCALL);
		CHECK_EQ(latest[1].readings, 0);
	}
	SYS(kill(pid, SIGKILL));
}

CASE(a_dial_that_makes_no_sense_is_refused)
{
	pid_t pid = start_reader(read_for_ever);
	struct ibudget_dial *dial = &readings.dials[IBUDGET_NR_DIALS - 1];

	*dial = (struct ibudget_dial){ .keys = 1 };
	CHECK_EQ(order(0), -EINVAL);
	*dial = (struct ibudget_dial){ .keys = 1, .unit = 1, .key_arg = IBUDGET_NR_ARGS };
	CHECK_EQ(order(0), -EINVAL);
	*dial = (struct ibudget_dial){ .keys = 1, .unit = 1, .address_arg = IBUDGET_NR_ARGS };
	CHECK_EQ(order(0), -EINVAL);
	CHECK_EQ(ibudget_rearm(handle, REQUEST(.flags = TURNS | IBUDGET_F_READINGS, .thread = 1)),
		 -EFAULT);
	SYS(kill(pid, SIGKILL));
}

CASE(readings_need_the_right_to_the_memory)
{
	pid_t pid = SYS(fork());

	if (!pid) {
		CHECK(ibudget_arm(handle, REQUEST(.flags = TURNS)) > 0);
		read_for_ever();
	}
	await_quiet();
	CHECK_EQ(order(0), -EACCES);
	SYS(kill(pid, SIGKILL));
}
