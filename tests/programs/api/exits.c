// SPDX-License-Identifier: GPL-2.0
/*
 * A thread's last count, at its exit or a cancel, is true or is flagged.
 *
 * BUILD: -libudget -Wl,-z,now
 */
#include "api.h"
#include "crowd.h"

#define NEVER 1000000000000

/* perf takes a thread's events off the hardware all at once, and then retires them one by one. */
static void open_many_events(void)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_SOFTWARE,
		.size = sizeof(attr),
		.config = PERF_COUNT_SW_DUMMY,
	};

	for (int i = 0; i < 50; i++)
		SYS(syscall(SYS_perf_event_open, &attr, 0, -1, -1, 0));
}

static void preempt_often(void)
{
	SYS(sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){ .sched_priority = 1 }));
	while (!shared->finish)
		usleep(3000);
}

CASE(a_preemption_during_exit_loses_nothing)
{
	pid_t rival;

	run_on(0, 0);
	rival = spawn(preempt_often);
	for (int round = 0; round < 4; round++) {
		struct subject child = spawn_held(open_many_events);

		rearm(HOLD(.thread = child.thread, .count = NEVER));
		CHECK_EQ(expect_event(IBUDGET_EVENT_EXITED).flags & IBUDGET_E_INEXACT, 0);
		expect_status(child.pid, 0);
	}
	shared->finish = true;
	expect_status(rival, 0);
}

static void *stay_alive(void *unused)
{
	pause();
	return unused;
}

/*
 * The counter goes while the thread is in user mode, on a CPU of its own. The stop is an exit, or a
 * loss if a context switch comes first. One CPU cannot stage this: there nothing may be lost.
 */
static void expect_loss_if_counted(void (*body)(void))
{
	bool can_lose = engine == IBUDGET_ENGINE_PMU && get_nprocs() > 1;
	struct subject child = spawn_held(body);
	int cpu = get_nprocs() - 1;
	struct ibudget_event event;

	run_on(0, 0);
	if (can_lose)
		keep_running_on(child.pid, cpu);
	rearm(HOLD(.thread = child.thread, .count = NEVER));
	await_progress();
	take_counters(cpu);
	shared->finish = true;
	event = next_event();
	CHECK_EQ(!!(event.flags & IBUDGET_E_INEXACT), can_lose);
	SYS(kill(child.pid, SIGKILL));
	SYS(waitpid(child.pid, NULL, 0));
}

CASE(a_counter_lost_just_before_exit_is_reported)
{
	expect_loss_if_counted(work);
}

static void work_and_crash(void)
{
	work();
	__builtin_trap();
}

CASE(a_counter_lost_just_before_a_fatal_signal_is_reported)
{
	expect_loss_if_counted(work_and_crash);
}

/* seccomp kills a thread with no signal only if the process has another. */
static void work_and_break_the_rules(void)
{
	pthread_t other;

	CHECK(!pthread_create(&other, NULL, stay_alive, NULL));
	forbid_call(SYS_getppid, SECCOMP_RET_KILL_THREAD);
	work();
	getppid();
}

CASE(a_counter_lost_just_before_a_seccomp_kill_is_reported)
{
	expect_loss_if_counted(work_and_break_the_rules);
}

static void take_own_counter_and_run_the_sled(void)
{
	for (int cpu = 0; cpu < get_nprocs(); cpu++)
		take_counters(cpu);
	sled();
}

static unsigned long total_of(void (*body)(void), enum ibudget_engine by)
{
	struct subject child = spawn_held(body);
	struct ibudget_event event;

	rearm(&(struct ibudget_request)IBUDGET_REQUEST(.flags = IBUDGET_F_HOLD, .engine = by,
						       .thread = child.thread, .count = NEVER));
	event = expect_event(IBUDGET_EVENT_EXITED);
	CHECK_EQ(event.flags & IBUDGET_E_INEXACT, 0);
	CHECK(event.steps >= SLED_LENGTH);
	expect_status(child.pid, 0);
	return event.instructions;
}

CASE(a_counter_taken_inside_a_system_call_costs_nothing)
{
	unsigned long stepped = total_of(take_own_counter_and_run_the_sled, IBUDGET_ENGINE_STEP);

	CHECK_EQ(total_of(take_own_counter_and_run_the_sled, engine), stepped);
}

CASE(a_loss_that_the_thread_has_not_noticed_is_reported_at_a_cancel)
{
	struct ibudget_event last = IBUDGET_EVENT_INIT;
	struct subject child = spawn_held(work);
	unsigned long before, laps;

	rearm(HOLD(.thread = child.thread, .count = NEVER));
	await_progress();
	for (int cpu = 0; cpu < get_nprocs(); cpu++)
		take_counters(cpu);
	before = query(child.thread).instructions;
	laps = shared->progress;
	usleep(1000);
	laps = shared->progress - laps;
	CHECK_EQ(ibudget_cancel(handle, child.thread, &last), 0);
	/* A thread that was switched out just then has gone on by steps. */
	CHECK(last.flags & IBUDGET_E_INEXACT || last.instructions - before >= laps / 2);
	finish_work(child.pid);
}

static unsigned int fatal_call;

static void sleep_under_seccomp(void)
{
	pthread_t other;

	CHECK(!pthread_create(&other, NULL, stay_alive, NULL));
	forbid_call(fatal_call, SECCOMP_RET_KILL_THREAD);
	sled();
	sleep(1000);
}

/* Returns the count at the start of the sled. */
static unsigned long start_sleeper(struct subject *child, unsigned int nr)
{
	unsigned long start;

	fatal_call = nr;
	*child = spawn_held(sleep_under_seccomp);
	start = run_to_sled(child->thread);
	rearm(HOLD(.thread = child->thread, .count = NEVER));
	return start;
}

static unsigned long last_count(struct subject child)
{
	struct ibudget_event event = expect_event(IBUDGET_EVENT_EXITED);

	CHECK_EQ(event.flags & IBUDGET_E_INEXACT, 0);
	SYS(kill(child.pid, SIGKILL));
	SYS(waitpid(child.pid, NULL, 0));
	return event.instructions;
}

CASE(a_restart_for_which_seccomp_kills_the_thread_counts_nothing)
{
	struct subject child;
	unsigned long start = start_sleeper(&child, SYS_clock_nanosleep);
	unsigned long length = last_count(child) - start;

	for (int traced = 0; traced < 2; traced++) {
		start = start_sleeper(&child, SYS_restart_syscall);
		while (query(child.thread).instructions < start + length)
			usleep(1000);
		if (traced) {
			stop_as_tracer(child.pid);
			SYS(ptrace(PTRACE_CONT, child.pid, NULL, NULL));
		} else {
			SYS(kill(child.pid, SIGSTOP));
			expect_status(child.pid, W_STOPCODE(SIGSTOP));
			SYS(kill(child.pid, SIGCONT));
		}
		CHECK_EQ(last_count(child) - start, length);
	}
}
