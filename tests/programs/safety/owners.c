// SPDX-License-Identifier: GPL-2.0
/*
 * Each way for an owner to end, with a thread in each state: all are let go, and run on unharmed.
 *
 * BUILD: -libudget -Wl,-z,now
 */
#include "module.h"
#include "users.h"

#define TURNS (IBUDGET_F_HOLD | IBUDGET_F_TURNS)

enum {
	HELD,
	RUNNING,
	AT_POINT,
	STOPPED,
	ASLEEP,
	AT_CALL,
	SUBSTITUTED,
	AWAITING_EXEC,
	PARENT,
	STATES
};

static void (*ending)(void);
static int gate[2];

/* Sleeps until the case closes its end. */
static void wait_at_gate(void)
{
	char byte;

	CHECK_EQ(read(gate[0], &byte, 1), 0);
}

static void arm_self(struct ibudget_request *request)
{
	CHECK(ibudget_arm(handle, request) > 0);
}

static void live_in_state(int state)
{
	struct ibudget_point point = { sled_pc(10), 1 };

	switch (state) {
	case HELD:
	case STOPPED:
		arm_self(HOLD(.count = 0));
		break;
	case RUNNING:
		arm_self(ENDLESS(.flags = IBUDGET_F_HOLD));
		work();
		break;
	case AT_POINT:
		arm_self(HOLD(.count = 100000, .nr_points = 1, .points = (unsigned long)&point));
		sled();
		break;
	case ASLEEP:
		arm_self(ENDLESS(.flags = TURNS));
		wait_at_gate();
		break;
	case AT_CALL:
	case SUBSTITUTED:
		arm_self(ENDLESS(.flags = TURNS | IBUDGET_F_MEMORY));
		SYS(syscall(SYS_nanosleep, &(struct timespec){ .tv_nsec = 1000 }, NULL));
		break;
	case AWAITING_EXEC:
		arm_self(REQUEST(.count = 0, .flags = IBUDGET_F_HOLD | IBUDGET_F_AT_EXEC));
		shared->traps++;
		wait_at_gate();
		exec_true();
		break;
	default:
		arm_self(ENDLESS(.flags = IBUDGET_F_HOLD | IBUDGET_F_FOLLOW));
		run_child(sled);
	}
	CHECK(!sees_stepping());
}

static unsigned int await_event(enum ibudget_event_type type)
{
	struct ibudget_event event;

	do
		event = next_event();
	while (event.type == IBUDGET_EVENT_QUIET);
	CHECK_EQ(event.type, type);
	return event.thread;
}

static void await_state(int state, pid_t pid)
{
	static const enum ibudget_event_type sign[STATES] = {
		[HELD] = IBUDGET_EVENT_EXPIRED,	   [STOPPED] = IBUDGET_EVENT_EXPIRED,
		[AT_POINT] = IBUDGET_EVENT_POINT,  [ASLEEP] = IBUDGET_EVENT_BLOCKED,
		[AT_CALL] = IBUDGET_EVENT_SYSCALL, [SUBSTITUTED] = IBUDGET_EVENT_SYSCALL,
		[PARENT] = IBUDGET_EVENT_BORN,
	};
	unsigned int thread = sign[state] ? await_event(sign[state]) : 0;

	if (state == RUNNING)
		await_progress();
	while (state == AWAITING_EXEC && !shared->traps)
		usleep(1000);
	if (state == STOPPED) {
		shared->pid = pid;
		SYS(kill(pid, SIGSTOP));
		expect_status(pid, W_STOPCODE(SIGSTOP));
	}
	if (state == SUBSTITUTED) {
		rearm(ENDLESS(.thread = thread, .flags = TURNS, .call = IBUDGET_CALL_SUBSTITUTE,
			      .substitute = endless_wait));
		await_event(IBUDGET_EVENT_BLOCKED);
	}
}

static void own_then_end(void)
{
	struct ibudget_intercept rules = { .size = sizeof(rules) };

	close(gate[1]);
	log_in(USER);
	rules.rules[SYS_nanosleep] = IBUDGET_RULE_ALWAYS;
	CHECK_EQ(ibudget_intercept(handle, &rules), 0);
	for (int state = 0; state < STATES; state++) {
		pid_t pid = SYS(fork());

		if (!pid) {
			live_in_state(state);
			_exit(0);
		}
		await_state(state, pid);
	}
	ending();
}

/* The children still have the descriptor, so the file is never released by itself. */
static void expect_release_after(void (*end)(void), int status)
{
	int ended = 0;

	ibudget_close(handle);
	ending = end;
	SYS(pipe(gate));
	SYS(prctl(PR_SET_CHILD_SUBREAPER, 1));
	expect_status(spawn(own_then_end), status);
	/* Even the threads that are stopped or asleep are let go at once. */
	for (int waited_ms = 0; module_users() > 1; waited_ms++) {
		CHECK(waited_ms < PATIENCE_MS);
		usleep(1000);
	}
	await_progress();
	shared->finish = true;
	close(gate[1]);
	SYS(kill(shared->pid, SIGCONT));
	for (; wait(&status) > 0; ended++)
		CHECK_EQ(status, 0);
	CHECK(ended >= STATES);
}

static void exit_now(void)
{
	_exit(0);
}

CASE(the_owner_exits)
{
	expect_release_after(exit_now, 0);
}

static void be_killed(void)
{
	raise(SIGKILL);
}

CASE(the_owner_is_killed)
{
	expect_release_after(be_killed, SIGKILL);
}

CASE(the_owner_execs)
{
	expect_release_after(exec_true, 0);
}

static void share_files_and_exit(void)
{
	if (!SYS(syscall(SYS_clone, CLONE_FILES | SIGCHLD, 0, 0, 0, 0)))
		wait_at_gate();
}

CASE(the_owner_exits_and_its_file_table_lives_on)
{
	expect_release_after(share_files_and_exit, 0);
}

static void *outlive_the_leader(void *unused)
{
	usleep(MOMENT_US);
	CHECK(query(1).flags & IBUDGET_E_HELD);
	syscall(SYS_exit, 0);
	return unused;
}

static void exit_thread_by_thread(void)
{
	pthread_t thread;

	CHECK(!pthread_create(&thread, NULL, outlive_the_leader, NULL));
	syscall(SYS_exit, 0);
}

CASE(the_owner_ends_with_its_last_thread)
{
	expect_release_after(exit_thread_by_thread, 0);
}
