// SPDX-License-Identifier: GPL-2.0
/*
 * The count of system calls, and its limit.
 *
 * BUILD: -libudget -Wl,-z,now
 */
#include <time.h>

#include "branched.h"

#define TOTAL (IBUDGET_F_CALLS | IBUDGET_F_TOTAL)

static int channel[2];

static void ask_for_ever(void)
{
	for (;;) {
		syscall(SYS_getppid);
		shared->progress++;
	}
}

CASE(a_limit_stops_right_behind_its_call)
{
	pid_t pid = start(ask_for_ever);
	struct ibudget_event event =
		take(TURN(1, IBUDGET_F_CALLS, .calls = 0), IBUDGET_EVENT_EXPIRED);

	/* Not even the one that has armed it. */
	CHECK_EQ(event.calls, 0);
	for (uint64_t total = 1; total < 100; total *= 3) {
		event = take(TURN(1, TOTAL, .calls = total), IBUDGET_EVENT_EXPIRED);
		CHECK_EQ(event.calls, total);
		CHECK_EQ(event.regs[RESULT_INDEX], getpid());
		CHECK_EQ(shared->progress, total - 1);
	}
	CHECK(engine != IBUDGET_ENGINE_NONE || !(event.steps + event.hits));
	CHECK_EQ(take(TURN(1, TOTAL, .calls = 5), IBUDGET_EVENT_EXPIRED).calls, 81);
	CHECK_EQ(take(TURN(1, IBUDGET_F_CALLS, .calls = 5), IBUDGET_EVENT_EXPIRED).calls, 86);
	end(pid);
}

CASE(a_call_counts_when_it_runs_or_is_answered)
{
	struct ibudget_registers none = { 0 };
	pid_t pid = start(ask_for_ever);

	intercept(SYS_getppid, IBUDGET_RULE_ALWAYS);
	CHECK_EQ(take(TURN(1, TOTAL, .calls = 1), IBUDGET_EVENT_SYSCALL).calls, 0);
	CHECK_EQ(take(TURN(1, TOTAL, .calls = 1), IBUDGET_EVENT_SYSCALL).calls, 0);
	CHECK_EQ(
		take(TURN(1, TOTAL, .calls = 1, .call = IBUDGET_CALL_RETURN), IBUDGET_EVENT_EXPIRED)
			.calls,
		1);
	CHECK_EQ(take(TURN(1, TOTAL | IBUDGET_F_SET_REGS | IBUDGET_F_RETIRE, .calls = 2,
			   .registers = (uintptr_t)&none),
		      IBUDGET_EVENT_EXPIRED)
			 .calls,
		 2);
	CHECK_EQ(turn(1), IBUDGET_EVENT_SYSCALL);
	CHECK_EQ(take(TURN(1, TOTAL | IBUDGET_F_BEHIND, .calls = 3, .call = IBUDGET_CALL_RUN),
		      IBUDGET_EVENT_RETURNED)
			 .calls,
		 3);
	end(pid);
}

static void ask_past_a_filter(void)
{
	forbid_call(SYS_getppid, SECCOMP_RET_TRACE);
	ask_for_ever();
}

/* Holds it in front of a call, and gives the pc @behind that. The filter needs a tracer. */
static pid_t start_filtered(uint64_t *behind)
{
	pid_t pid = start(ask_past_a_filter);

	*behind = take(TURN(1, TOTAL, .calls = 2), IBUDGET_EVENT_EXPIRED).pc;
	CHECK_EQ(latest[1].regs[RESULT_INDEX], -ENOSYS);
	run_to(1, (const char *)*behind - SYSCALL_SIZE);
	return pid;
}

/* The first stop leaves a kick, so the thread plans on its way into the second. */
static void finish_traced_call(pid_t pid, const struct ibudget_request *request,
			       enum ibudget_event_type type)
{
	stop_as_tracer(pid);
	SYS(ptrace(PTRACE_SETOPTIONS, pid, NULL, PTRACE_O_TRACESECCOMP));
	rearm(request);
	SYS(ptrace(PTRACE_SYSCALL, pid, NULL, NULL));
	expect_status(pid, W_STOPCODE(SIGTRAP));
	SYS(ptrace(PTRACE_CONT, pid, NULL, NULL));
	/* A thread that is held too early never gets there. */
	alarm(PATIENCE_MS / 1000);
	expect_status(pid, W_STOPCODE(SIGTRAP) | PTRACE_EVENT_SECCOMP << 16);
	SYS(ptrace(PTRACE_DETACH, pid, NULL, NULL));
	await_quiet();
	CHECK_EQ(latest[1].type, type);
	CHECK_EQ(latest[1].regs[RESULT_INDEX], getpid());
	CHECK_EQ(latest[1].calls, 3);
	end(pid);
}

CASE(a_point_behind_a_traced_call_waits_for_that_call)
{
	uint64_t behind;
	pid_t pid = start_filtered(&behind);
	struct ibudget_point point = { behind, 1 };

	finish_traced_call(pid, TURN(1, 0, .nr_points = 1, .points = (uintptr_t)&point),
			   IBUDGET_EVENT_POINT);
}

CASE(an_anchor_behind_a_traced_call_waits_for_that_call)
{
	uint64_t behind;
	pid_t pid = start_filtered(&behind);

	finish_traced_call(pid,
			   TURN(1, IBUDGET_F_BRANCHES, .branches = branches(0, (void *)behind)),
			   IBUDGET_EVENT_EXPIRED);
}

static void read_a_byte(void)
{
	char byte;

	SYS(read(channel[0], &byte, 1));
}

CASE(a_call_that_blocks_and_restarts_counts_once)
{
	pid_t pid;

	SYS(pipe(channel));
	pid = start(read_a_byte);
	CHECK_EQ(take(TURN(1, TOTAL, .calls = 1), IBUDGET_EVENT_BLOCKED).calls, 1);
	CHECK_EQ(ibudget_control(handle, 1, IBUDGET_C_HOLD), 0);
	CHECK_EQ(ibudget_control(handle, 1, IBUDGET_C_REQUEUE), 0);
	await_quiet();
	CHECK_EQ(latest[1].type, IBUDGET_EVENT_BLOCKED);
	SYS(write(channel[1], "", 1));
	await_quiet();
	CHECK_EQ(latest[1].type, IBUDGET_EVENT_WOKEN);
	CHECK_EQ(latest[1].calls, 1);
	CHECK_EQ(turn(1), IBUDGET_EVENT_EXITED);
	CHECK_EQ(latest[1].calls, 2);
	expect_status(pid, 0);
}

static void read_the_clock(void)
{
	for (struct timespec time;; shared->progress++)
		syscall(SYS_clock_gettime, 0, &time);
}

CASE(readings_honour_the_limit)
{
	struct ibudget_readings readings = { .count = 100,
					     .until = IBUDGET_UNLIMITED,
					     .dials = { { SYS_clock_gettime, 1, 1, 0, 1 } } };
	pid_t pid = start(read_the_clock);
	struct ibudget_event event;

	/* The first is real, so that the page is the thread's own. */
	take(TURN(1, TOTAL, .calls = 1), IBUDGET_EVENT_EXPIRED);
	intercept(SYS_clock_gettime, IBUDGET_RULE_ALWAYS);
	event = take(
		TURN(1, TOTAL | IBUDGET_F_READINGS, .calls = 8, .readings = (uintptr_t)&readings),
		IBUDGET_EVENT_EXPIRED);
	CHECK_EQ(event.calls, 8);
	CHECK_EQ(event.readings, 7);
	CHECK_EQ(shared->progress, 7);
	end(pid);
}

CASE(only_a_thread_that_may_be_held_can_have_its_turn_ended)
{
	CHECK_EQ(ibudget_arm(handle, REQUEST(.count = IBUDGET_UNLIMITED)), 1);
	CHECK_EQ(ibudget_control(handle, 1, IBUDGET_C_HOLD), -EINVAL);
	CHECK_EQ(ibudget_rearm(handle, REQUEST(.thread = 1, .flags = IBUDGET_F_POSTPONE)), -EINVAL);
	cancel(1);
}
