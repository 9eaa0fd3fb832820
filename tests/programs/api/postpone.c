// SPDX-License-Identifier: GPL-2.0
/*
 * Turns in which signals stay pending.
 *
 * BUILD: -libudget -Wl,-z,now
 */
#include "branched.h"

#define POSTPONE (IBUDGET_F_POSTPONE | IBUDGET_F_SIGNALS)

static void mask(int how, int signal)
{
	sigset_t set;

	sigemptyset(&set);
	sigaddset(&set, signal);
	SYS(sigprocmask(how, &set, NULL));
}

static bool is_blocked(int signal)
{
	sigset_t set;

	SYS(sigprocmask(SIG_BLOCK, NULL, &set));
	return sigismember(&set, signal);
}

static void send_from_outside(pid_t pid)
{
	SYS(kill(pid, SIGUSR1));
	await_quiet();
}

static void finish(pid_t pid)
{
	CHECK_EQ(shared->traps, 0);
	cancel(1);
	expect_status(pid, 0);
	CHECK_EQ(shared->traps, 1);
}

CASE(a_signal_waits_for_a_turn_without_the_flag)
{
	pid_t pid;

	signal(SIGUSR1, count_signal);
	pid = start_laps();
	send_from_outside(pid);
	for (uint64_t total = 3; total < 10; total += 3)
		check_place(
			take(TURN(1, POSTPONE | IBUDGET_F_BRANCHES, .branches = branches(3, NULL)),
			     IBUDGET_EVENT_EXPIRED),
			total, behind_branch(total));
	CHECK_EQ(shared->traps, 0);
	run_to(1, lap_middle);
	CHECK_EQ(shared->traps, 1);
	end(pid);
}

static void work_and_look(void)
{
	work();
	CHECK(!is_blocked(SIGUSR1));
}

CASE(no_signal_ends_the_turn_but_the_next_call_does)
{
	pid_t pid;

	signal(SIGUSR1, count_signal);
	pid = start(work_and_look);
	rearm(TURN(1, POSTPONE));
	await_progress();
	SYS(kill(pid, SIGUSR1));
	await_progress();
	shared->finish = true;
	await_quiet();
	CHECK_EQ(latest[1].type, IBUDGET_EVENT_SIGNAL);
	CHECK_EQ(query(1).detail, SYS_rt_sigprocmask);
	CHECK_EQ(shared->traps, 0);
	/* A call that is let through finds the program's own mask. */
	take(TURN(1, POSTPONE, .call = IBUDGET_CALL_RUN), IBUDGET_EVENT_SYSCALL);
	CHECK_EQ(latest[1].detail, SYS_exit_group);
	CHECK_EQ(latest[1].args[0], 0);
	finish(pid);
}

CASE(a_thread_that_is_released_as_it_runs_gets_its_mask_back)
{
	pid_t pid;

	signal(SIGUSR1, count_signal);
	pid = start(work_and_look);
	send_from_outside(pid);
	rearm(TURN(1, POSTPONE));
	await_progress();
	cancel(1);
	while (!shared->traps)
		await_progress();
	finish_work(pid);
}

static void on_fault(int signal, siginfo_t *info __attribute__((unused)), void *context)
{
	const sigset_t *before = &((ucontext_t *)context)->uc_sigmask;

	shared->progress++;
	CHECK(!sigismember(before, SIGUSR1) && sigismember(before, SIGUSR2));
	CHECK(!is_blocked(SIGUSR1) && is_blocked(SIGUSR2) && is_blocked(signal));
	_exit(0);
}

static void fault(void)
{
	asm volatile(UNDEFINED_INSTRUCTION);
}

CASE(the_frame_of_a_fault_has_the_programs_own_mask)
{
	struct sigaction action = { .sa_sigaction = on_fault, .sa_flags = SA_SIGINFO };
	pid_t pid;

	SYS(sigaction(SIGILL, &action, NULL));
	signal(SIGUSR1, count_signal);
	signal(SIGUSR2, count_signal);
	mask(SIG_BLOCK, SIGUSR2);
	pid = start(fault);
	send_from_outside(pid);
	take(TURN(1, POSTPONE), IBUDGET_EVENT_SYSCALL);
	CHECK_EQ(shared->progress, 1);
	finish(pid);
}

/* The thread has to check its own mask, and exit. */
static void suspend_at_stop(pid_t pid, int how, int stop, long signal)
{
	stop_as_tracer(pid);
	rearm(TURN(1, POSTPONE));
	SYS(ptrace(how, pid, NULL, NULL));
	expect_status(pid, W_STOPCODE(stop));
	CHECK_EQ(ibudget_control(handle, 1, IBUDGET_C_SUSPEND), 0);
	SYS(ptrace(PTRACE_CONT, pid, NULL, signal));
	expect_status(pid, 0);
}

CASE(a_thread_that_is_suspended_in_a_call_has_its_own_mask)
{
	signal(SIGUSR1, count_signal);
	shared->finish = true;
	suspend_at_stop(start(work_and_look), PTRACE_SYSCALL, SIGTRAP, 0);
}

CASE(a_thread_that_is_suspended_at_a_signal_has_its_own_mask)
{
	struct sigaction action = { .sa_sigaction = on_fault, .sa_flags = SA_SIGINFO };

	SYS(sigaction(SIGILL, &action, NULL));
	signal(SIGUSR1, count_signal);
	mask(SIG_BLOCK, SIGUSR2);
	suspend_at_stop(start(fault), PTRACE_CONT, SIGILL, SIGILL);
}

CASE(a_fault_whose_signal_is_blocked_still_kills)
{
	pid_t pid;

	signal(SIGILL, count_signal);
	mask(SIG_BLOCK, SIGILL);
	pid = start(fault);
	CHECK_EQ(WTERMSIG(take(TURN(1, POSTPONE), IBUDGET_EVENT_EXITED).detail), SIGILL);
	SYS(waitpid(pid, NULL, 0));
}

static void wait_for_signal(void)
{
	sigset_t none;

	sigemptyset(&none);
	sigsuspend(&none);
	CHECK_EQ(shared->traps, 1);
	CHECK(is_blocked(SIGUSR1));
}

CASE(a_signal_that_has_ended_a_wait_cannot_be_postponed)
{
	uint64_t pc;
	pid_t pid;

	signal(SIGUSR1, count_signal);
	mask(SIG_BLOCK, SIGUSR1);
	pid = start(wait_for_signal);
	CHECK_EQ(turn(1), IBUDGET_EVENT_BLOCKED);
	send_from_outside(pid);
	CHECK_EQ(latest[1].type, IBUDGET_EVENT_WOKEN);
	pc = latest[1].pc;
	CHECK_EQ(take(TURN(1, POSTPONE), IBUDGET_EVENT_INTERRUPTED).pc, pc);
	finish(pid);
}
