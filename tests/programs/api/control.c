// SPDX-License-Identifier: GPL-2.0
/*
 * Arming, querying, re-arming, cancelling and reading events.
 *
 * BUILD: -libudget -Wl,-z,now
 */
#include <poll.h>

#include "api.h"

CASE(rearm_counts_from_the_stop_or_from_the_start)
{
	struct subject child = spawn_held(sled);
	unsigned long start = run_to_sled(child.thread);
	struct ibudget_event event;

	rearm(HOLD(.thread = child.thread, .count = 100));
	event = expect_event(IBUDGET_EVENT_EXPIRED);
	CHECK_EQ(event.pc, sled_pc(100));
	CHECK_EQ(event.instructions, start + 100);
	CHECK_EQ(event.flags, IBUDGET_E_HELD | IBUDGET_E_REGS);
	CHECK_EQ(event.engine, engine);
	CHECK_EQ(event.pid, child.pid);

	rearm(HOLD(.thread = child.thread, .count = 0));
	CHECK_EQ(expect_event(IBUDGET_EVENT_EXPIRED).pc, sled_pc(100));

	rearm(REQUEST(.thread = child.thread, .count = start + 20000,
		      .flags = IBUDGET_F_HOLD | IBUDGET_F_TOTAL));
	CHECK_EQ(expect_event(IBUDGET_EVENT_EXPIRED).pc, sled_pc(20000));
	cancel(child.thread);
	expect_status(child.pid, 0);
}

CASE(the_engine_can_change_between_turns)
{
	struct subject child = spawn_held(sled);

	run_to_sled(child.thread);
	for (unsigned long turn = 1; turn <= 6; turn++) {
		engine = engine == IBUDGET_ENGINE_PMU ? IBUDGET_ENGINE_STEP : IBUDGET_ENGINE_PMU;
		rearm(REQUEST(.thread = child.thread, .count = 1000, .margin = MARGIN,
			      .flags = IBUDGET_F_HOLD | IBUDGET_F_MARGIN));
		CHECK_EQ(expect_event(IBUDGET_EVENT_EXPIRED).pc, sled_pc(turn * 1000));
	}
	cancel(child.thread);
	expect_status(child.pid, 0);
}

CASE(only_the_tail_is_stepped)
{
	struct subject child = spawn_held(sled);
	unsigned long steps;

	run_to_sled(child.thread);
	steps = query(child.thread).steps;
	rearm(REQUEST(.thread = child.thread, .count = 20000, .margin = MARGIN,
		      .flags = IBUDGET_F_HOLD | IBUDGET_F_MARGIN));
	steps = expect_event(IBUDGET_EVENT_EXPIRED).steps - steps;
	CHECK(engine == IBUDGET_ENGINE_PMU ? steps && steps <= MARGIN + 1 : steps == 20000);
	cancel(child.thread);
	expect_status(child.pid, 0);
}

CASE(query_follows_a_thread)
{
	struct subject child = spawn_held(work);
	struct ibudget_event status = query(child.thread);
	unsigned long earlier;

	CHECK_EQ(status.instructions, 0);
	CHECK_EQ(status.tid, child.pid);
	CHECK(status.flags & IBUDGET_E_HELD);
	rearm(HOLD(.thread = child.thread, .count = IBUDGET_UNLIMITED));
	await_progress();
	earlier = query(child.thread).instructions;
	await_progress();
	await_progress();
	status = query(child.thread);
	CHECK(earlier && status.instructions > earlier);
	CHECK(!(status.flags & IBUDGET_E_HELD));
	cancel(child.thread);
	finish_work(child.pid);
}

CASE(a_running_thread_can_be_rearmed)
{
	struct subject child = spawn_held(work);

	for (int round = 0; round < 20; round++) {
		rearm(HOLD(.thread = child.thread, .count = IBUDGET_UNLIMITED));
		await_progress();
		rearm(HOLD(.thread = child.thread, .count = round));
		expect_event(IBUDGET_EVENT_EXPIRED);
	}
	check_no_progress();
	cancel(child.thread);
	finish_work(child.pid);
}

CASE(cancel_gives_the_last_count_and_withdraws_the_hold)
{
	struct ibudget_event status = IBUDGET_EVENT_INIT;
	struct pollfd device = { .fd = ibudget_fd(handle), .events = POLLIN };
	struct subject child = spawn_held(work);

	rearm(HOLD(.thread = child.thread, .count = 777));
	CHECK_EQ(poll(&device, 1, PATIENCE_MS), 1);
	CHECK_EQ(ibudget_cancel(handle, child.thread, &status), 0);
	CHECK_EQ(status.instructions, 777);
	CHECK_EQ(ibudget_cancel(handle, child.thread, NULL), -ESRCH);
	CHECK_EQ(ibudget_rearm(handle, HOLD(.thread = child.thread)), -ESRCH);
	finish_work(child.pid);
	expect_no_event();
}

CASE(poll_is_ready_only_while_an_event_is_queued)
{
	struct pollfd device = { .fd = ibudget_fd(handle), .events = POLLIN };
	struct subject child = spawn_held(work);

	CHECK_EQ(poll(&device, 1, 0), 0);
	rearm(HOLD(.thread = child.thread, .count = 5000));
	CHECK_EQ(poll(&device, 1, PATIENCE_MS), 1);
	CHECK_EQ(poll(&device, 1, 0), 1);
	CHECK_EQ(expect_event(IBUDGET_EVENT_EXPIRED).instructions, 5000);
	CHECK_EQ(poll(&device, 1, 0), 0);
	cancel(child.thread);
	finish_work(child.pid);
}

static void exit_with_7(void)
{
	_exit(7);
}

CASE(exit_is_the_last_event)
{
	struct subject child = spawn_held(exit_with_7);
	struct ibudget_event event;

	rearm(HOLD(.thread = child.thread, .count = IBUDGET_UNLIMITED));
	event = expect_event(IBUDGET_EVENT_EXITED);
	CHECK_EQ(event.detail, W_EXITCODE(7, 0));
	CHECK(event.flags & IBUDGET_E_RELEASED);
	CHECK_EQ(ibudget_query(handle, child.thread, &event), -ESRCH);
	expect_status(child.pid, W_EXITCODE(7, 0));
}

CASE(attach_to_a_running_process)
{
	pid_t pid = spawn(work);
	struct ibudget_event event;

	await_progress();
	CHECK_EQ(ibudget_attach(handle, HOLD(.tid = pid, .count = 12345)), 1);
	event = expect_event(IBUDGET_EVENT_EXPIRED);
	CHECK_EQ(event.tid, pid);
	CHECK_EQ(event.instructions, 12345);
	check_no_progress();
	cancel(event.thread);
	finish_work(pid);
}

CASE(a_tracer_arms_its_tracee_exactly)
{
	struct subject child = spawn_held(sled);
	int thread;

	run_to_sled(child.thread);
	stop_as_tracer(child.pid);
	cancel(child.thread);
	CHECK_EQ(tracee_pc(child.pid), sled_pc(0));

	thread = ibudget_arm(handle, REQUEST(.tid = child.pid, .count = 25000));
	CHECK_EQ(thread, 2);
	SYS(ptrace(PTRACE_CONT, child.pid, NULL, NULL));
	expect_status(child.pid, W_STOPCODE(SIGTRAP));
	CHECK_EQ(tracee_pc(child.pid), sled_pc(25000));
	SYS(ptrace(PTRACE_CONT, child.pid, NULL, NULL));
	expect_status(child.pid, 0);
}

static void sleep_a_while(void)
{
	shared->progress++;
	CHECK(!usleep(10 * MOMENT_US));
}

static unsigned long count_of_sleep(bool interrupted)
{
	struct subject child = spawn_held(sleep_a_while);
	unsigned long count;

	rearm(HOLD(.thread = child.thread, .count = IBUDGET_UNLIMITED));
	for (int i = 0; interrupted && i < 3; i++) {
		usleep(MOMENT_US);
		SYS(kill(child.pid, SIGSTOP));
		usleep(MOMENT_US);
		SYS(kill(child.pid, SIGCONT));
	}
	count = expect_event(IBUDGET_EVENT_EXITED).instructions;
	expect_status(child.pid, 0);
	return count;
}

/* Takes a stopped tracee to the sled's 100th instruction, suspended, and lets it go. */
static void run_suspended(struct subject child)
{
	long code = *(long *)sled_pc(100);

	CHECK_EQ(ibudget_control(handle, child.thread, IBUDGET_C_SUSPEND), 0);
	SYS(ptrace(PTRACE_POKETEXT, child.pid, sled_pc(100), with_breakpoint(code)));
	SYS(ptrace(PTRACE_CONT, child.pid, NULL, NULL));
	expect_status(child.pid, W_STOPCODE(SIGTRAP));
	rewind_tracee(child.pid, sled_pc(100));
	SYS(ptrace(PTRACE_POKETEXT, child.pid, sled_pc(100), code));
	CHECK_EQ(ibudget_control(handle, child.thread, IBUDGET_C_RESUME), 0);
}

static void expect_stop_in_sled(struct subject child, unsigned long start)
{
	CHECK_EQ(expect_event(IBUDGET_EVENT_EXPIRED).pc, sled_pc(25100));
	CHECK_EQ(query(child.thread).instructions, start + 25000);
	cancel(child.thread);
	expect_status(child.pid, 0);
}

CASE(what_a_suspended_thread_runs_is_neither_held_nor_counted)
{
	struct subject child = spawn_held(sled);
	unsigned long start = run_to_sled(child.thread);

	CHECK_EQ(ibudget_control(handle, child.thread, IBUDGET_C_SUSPEND), -EPERM);
	stop_as_tracer(child.pid);
	run_suspended(child);
	SYS(ptrace(PTRACE_DETACH, child.pid, NULL, NULL));
	usleep(MOMENT_US);
	expect_no_event();
	rearm(HOLD(.thread = child.thread, .count = 25000));
	expect_stop_in_sled(child, start);
}

static void vfork_then_sled(void)
{
	signal(SIGCHLD, SIG_IGN);
	if (!SYS(vfork())) /* NOLINT(*fork): its tracer's stop is inside the call */
		_exit(0);
	sled();
}

CASE(a_thread_can_be_suspended_inside_a_system_call)
{
	struct subject child = spawn_held(vfork_then_sled);
	unsigned long start;

	SYS(ptrace(PTRACE_SEIZE, child.pid, NULL, PTRACE_O_TRACEVFORKDONE));
	rearm(HOLD(.thread = child.thread, .count = IBUDGET_UNLIMITED));
	expect_status(child.pid, W_STOPCODE(SIGTRAP) | PTRACE_EVENT_VFORK_DONE << 16);
	start = query(child.thread).instructions;
	run_suspended(child);
	rearm(HOLD(.thread = child.thread, .count = 25000));
	SYS(ptrace(PTRACE_DETACH, child.pid, NULL, NULL));
	expect_stop_in_sled(child, start);
}

CASE(a_sleep_that_job_control_restarts_is_one_instruction)
{
	CHECK_EQ(count_of_sleep(true), count_of_sleep(false));
}

static void *sled_thread(void *unused)
{
	sled();
	return unused;
}

static void create_a_thread_then_a_process(void)
{
	pthread_t thread;

	CHECK(!pthread_create(&thread, NULL, sled_thread, NULL));
	CHECK(!pthread_join(thread, NULL));
	expect_status(spawn(sled), 0);
}

CASE(follow_takes_over_threads_and_children)
{
	struct subject parent = spawn_held(create_a_thread_then_a_process);

	rearm(REQUEST(.thread = parent.thread, .count = IBUDGET_UNLIMITED,
		      .flags = IBUDGET_F_HOLD | IBUDGET_F_FOLLOW));
	for (unsigned int thread = 2; thread <= 3; thread++) {
		struct ibudget_event event = expect_event(IBUDGET_EVENT_BORN);

		CHECK_EQ(event.thread, thread);
		CHECK_EQ(event.detail, parent.thread);
		CHECK_EQ(event.instructions, 0);
		CHECK_EQ(event.pid, thread == 2 ? parent.pid : event.tid);
		run_to_sled(thread);
		rearm(HOLD(.thread = thread, .count = 25000));
		CHECK_EQ(expect_event(IBUDGET_EVENT_EXPIRED).pc, sled_pc(25000));
		cancel(thread);
	}
	CHECK_EQ(expect_event(IBUDGET_EVENT_EXITED).thread, parent.thread);
	expect_status(parent.pid, 0);
}

CASE(hold_at_exec)
{
	struct subject child = spawn_held(exec_true);
	struct ibudget_event at_exec;

	rearm(REQUEST(.thread = child.thread, .count = IBUDGET_UNLIMITED,
		      .flags = IBUDGET_F_HOLD | IBUDGET_F_HOLD_AT_EXEC));
	at_exec = expect_event(IBUDGET_EVENT_EXEC);
	CHECK(at_exec.flags & IBUDGET_E_HELD);
	rearm(HOLD(.thread = child.thread, .count = 0));
	CHECK_EQ(expect_event(IBUDGET_EVENT_EXPIRED).pc, at_exec.pc);
	rearm(HOLD(.thread = child.thread, .count = 1000));
	CHECK_EQ(expect_event(IBUDGET_EVENT_EXPIRED).instructions, at_exec.instructions + 1000);
	cancel(child.thread);
	expect_status(child.pid, 0);
}
