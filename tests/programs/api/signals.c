// SPDX-License-Identifier: GPL-2.0
/*
 * Signals and stops among threads that take turns.
 *
 * BUILD: -libudget -Wl,-z,now
 */
#include <sys/time.h>

#include "turns.h"

#define VALUE 4242
#define TICK_US 10000
#define TICKS 3

static struct ibudget_event last_signal;
static int channel[2];

static void await_signals(void)
{
	struct ibudget_event event;

	last_signal = (struct ibudget_event){};
	while ((event = next_event()).type != IBUDGET_EVENT_QUIET) {
		CHECK(event.thread < MAX_THREADS);
		if (event.type == IBUDGET_EVENT_SIGNAL)
			last_signal = event;
		else
			latest[event.thread] = event;
	}
}

static void let_run(unsigned int flags)
{
	rearm(REQUEST(.flags = TURNS | flags, .thread = 1, .count = IBUDGET_UNLIMITED));
}

static void queue_signal(pid_t pid)
{
	SYS(sigqueue(pid, SIGUSR1, (union sigval){ .sival_ptr = (void *)VALUE }));
}

static void read_byte(void)
{
	char byte;

	CHECK_EQ(read(channel[0], &byte, 1), 1);
}

CASE(a_signal_from_outside_is_reported_and_ends_the_turn)
{
	pid_t pid;

	signal(SIGUSR1, count_signal);
	pid = start(work);
	let_run(IBUDGET_F_SIGNALS);
	await_progress();
	queue_signal(pid);
	await_signals();
	CHECK_EQ(latest[1].type, IBUDGET_EVENT_INTERRUPTED);
	CHECK_EQ(last_signal.thread, 1);
	CHECK_EQ(last_signal.detail, SIGUSR1);
	CHECK_EQ(last_signal.args[IBUDGET_SIGNAL_SENDER], 0);
	CHECK_EQ(last_signal.args[IBUDGET_SIGNAL_TO_THREAD], 0);
	CHECK_EQ((int)last_signal.args[IBUDGET_SIGNAL_CODE], SI_QUEUE);
	CHECK_EQ(last_signal.args[IBUDGET_SIGNAL_VALUE], VALUE);
	CHECK_EQ(shared->traps, 0);
	cancel(1);
	finish_work(pid);
	CHECK_EQ(shared->traps, 1);
}

static void *hide_when_told(void *unused)
{
	while (!shared->finish)
		usleep(1000);
	SYS(prctl(PR_SET_DUMPABLE, 0));
	for (;;) {
		shared->progress++;
		usleep(1000);
	}
	return unused;
}

/* The signal is blocked, so the thread sleeps on and does not learn that it is hidden. */
static void sleep_beside_a_sibling(void)
{
	pthread_t sibling;
	sigset_t mask;

	sigfillset(&mask);
	SYS(sigprocmask(SIG_SETMASK, &mask, NULL));
	CHECK(!pthread_create(&sibling, NULL, hide_when_told, NULL));
	CHECK_EQ(ibudget_arm(handle, REQUEST(.flags = TURNS | IBUDGET_F_SIGNALS,
					     .count = IBUDGET_UNLIMITED)),
		 1);
	read_byte();
}

CASE(a_signal_for_a_sleeper_that_has_been_hidden_is_not_reported)
{
	pid_t pid;

	ibudget_close(handle);
	become_nobody();
	CHECK_EQ(ibudget_open_raw(&handle), 0);
	SYS(pipe(channel));
	pid = spawn(sleep_beside_a_sibling);
	await_quiet();
	CHECK_EQ(latest[1].type, IBUDGET_EVENT_BLOCKED);
	SYS(kill(pid, SIGUSR2));
	await_signals();
	CHECK_EQ(last_signal.detail, SIGUSR2);

	shared->finish = true;
	while (!shared->progress)
		usleep(1000);
	queue_signal(pid);
	await_signals();
	CHECK_EQ(last_signal.detail, 0);
	SYS(write(channel[1], "", 1));
	expect_status(pid, 0);
}

CASE(an_owner_with_the_grant_sends_a_signal_as_the_kernel)
{
	pid_t pid;

	signal(SIGUSR1, count_signal);
	pid = start(work);
	rearm(REQUEST(.flags = TURNS | IBUDGET_F_SIGNALS, .thread = 1));
	await_quiet();
	CHECK_EQ(ibudget_control(handle, 1, IBUDGET_C_SIGNAL(0)), -EINVAL);
	CHECK_EQ(ibudget_control(handle, 1, IBUDGET_C_SIGNAL(NSIG)), -EINVAL);
	CHECK_EQ(ibudget_control(handle, 1, IBUDGET_C_SIGNAL(SIGUSR1)), 0);
	await_signals();
	CHECK_EQ(last_signal.detail, SIGUSR1);
	CHECK_EQ(last_signal.args[IBUDGET_SIGNAL_CODE], SI_KERNEL);
	cancel(1);
	finish_work(pid);
	CHECK_EQ(shared->traps, 1);
}

CASE(an_owner_without_the_grant_sends_none)
{
	struct subject child = spawn_held(work);

	CHECK_EQ(ibudget_control(handle, child.thread, IBUDGET_C_SIGNAL(SIGKILL)), -EACCES);
	cancel(child.thread);
	finish_work(child.pid);
}

static void count_tick(int signal)
{
	shared->traps += signal == SIGALRM;
}

static void work_with_a_timer(void)
{
	struct timeval period = { .tv_usec = TICK_US };

	signal(SIGALRM, count_tick);
	SYS(setitimer(ITIMER_REAL, &(struct itimerval){ period, period }, NULL));
	work();
}

/* Each tick finds the thread held, or has it held before the handler. */
CASE(a_periodic_timer_ticks_on_while_its_signal_is_claimed)
{
	pid_t pid = start(work_with_a_timer);

	while (shared->traps < TICKS) {
		let_run(IBUDGET_F_SIGNALS);
		await_signals();
		CHECK_EQ(last_signal.detail, SIGALRM);
		usleep(2 * TICK_US);
	}
	cancel(1);
	finish_work(pid);
}

static void ask_for_a_restart(void)
{
	struct sigaction action = { .sa_handler = count_signal, .sa_flags = SA_RESTART };

	SYS(sigaction(SIGUSR1, &action, NULL));
	read_byte();
}

CASE(a_substitute_can_heed_sa_restart)
{
	pid_t pid;

	SYS(pipe(channel));
	intercept(SYS_read, IBUDGET_RULE_ALWAYS);
	pid = start(ask_for_a_restart);
	CHECK_EQ(turn(1), IBUDGET_EVENT_SYSCALL);
	rearm(REQUEST(.flags = TURNS | IBUDGET_F_RESTART, .thread = 1, .count = IBUDGET_UNLIMITED,
		      .call = IBUDGET_CALL_SUBSTITUTE, .substitute = offered_call()));
	await_quiet();
	CHECK_EQ(latest[1].type, IBUDGET_EVENT_BLOCKED);
	SYS(kill(pid, SIGUSR1));
	await_quiet();
	CHECK_EQ(latest[1].type, IBUDGET_EVENT_WOKEN);
	CHECK_EQ(turn(1), IBUDGET_EVENT_SYSCALL);
	CHECK_EQ(shared->traps, 1);
	SYS(write(channel[1], "", 1));
	CHECK_EQ(decide(1, IBUDGET_CALL_RUN, 0), IBUDGET_EVENT_EXITED);
	expect_status(pid, 0);
}

CASE(a_thread_that_a_signal_has_stopped_is_halted)
{
	pid_t pid = start(work);

	let_run(IBUDGET_F_HALTS);
	await_progress();
	SYS(kill(pid, SIGSTOP));
	await_quiet();
	CHECK_EQ(latest[1].type, IBUDGET_EVENT_BLOCKED);
	CHECK(latest[1].flags & IBUDGET_E_HALTED);
	CHECK_EQ(latest[1].detail, IBUDGET_NO_CALL);
	expect_status(pid, W_STOPCODE(SIGSTOP));
	SYS(kill(pid, SIGCONT));
	await_quiet();
	CHECK_EQ(latest[1].type, IBUDGET_EVENT_WOKEN);
	cancel(1);
	finish_work(pid);
}
