// SPDX-License-Identifier: GPL-2.0
/*
 * A system call that runs in place of the program's own: who sees it, and each way out of it.
 *
 * BUILD: -libudget -Wl,-z,now
 */
#include <elf.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>
#include <sys/uio.h>

#include "marked.h"
#include "turns.h"

#define ANSWER 4242
#define DENIAL (SECCOMP_RET_ERRNO | EXDEV)
#define RESTART_CODE (-512)
#define X32_BIT 0x40000000

static const struct ibudget_substitute own_pid = { SYS_getpid, { 1, 2, 3, 4, 5, 6 } };

/* The owner says in shared->seen_pc what the call is to return. */
static void ask(void)
{
	long result = marked_call(SYS_getppid);

	CHECK_EQ(result, shared->seen_pc);
}

static pid_t offer(void (*body)(void))
{
	pid_t pid;

	intercept(SYS_getppid, IBUDGET_RULE_ALWAYS);
	pid = start(body);
	CHECK_EQ(turn(1), IBUDGET_EVENT_SYSCALL);
	return pid;
}

static void expect_result(pid_t pid, long result)
{
	shared->seen_pc = result;
	ibudget_close(handle);
	expect_status(pid, 0);
}

/* Makes the substitute, and holds the thread behind it. */
static void run_only(struct ibudget_substitute call)
{
	unsigned long before = latest[1].instructions;

	rearm(REQUEST(.flags = TURNS, .thread = 1, .count = 1, .call = IBUDGET_CALL_SUBSTITUTE,
		      .substitute = call));
	await_quiet();
	CHECK_EQ(latest[1].type, IBUDGET_EVENT_EXPIRED);
	CHECK_EQ(latest[1].instructions, before + 1);
	CHECK_EQ(SECOND_ARG(regs_of(&latest[1])), MARK(1));
}

static void check_frame(int signal, siginfo_t *info, void *context)
{
	CHECK_EQ(FRAME_SECOND_ARG((ucontext_t *)context), MARK(1));
	CHECK(signal != SIGSYS || info->si_syscall == SYS_getpid);
	shared->traps++;
}

static void catch_and_check_frame(int signal)
{
	struct sigaction action = { .sa_sigaction = check_frame,
				    .sa_flags = SA_SIGINFO | SA_RESTART };

	SYS(sigaction(signal, &action, NULL));
}

CASE(a_substitute_gives_its_result_and_counts_once)
{
	pid_t pid = offer(ask);

	run_only(own_pid);
	expect_result(pid, pid);
}

CASE(a_number_that_names_no_call_gives_enosys)
{
	pid_t pid = offer(ask);

	run_only((struct ibudget_substitute){ .nr = IBUDGET_NR_SYSCALLS - 1 });
	expect_result(pid, -ENOSYS);
}

CASE(bad_and_retired_decisions_are_refused)
{
	static const __u64 numbers[] = { IBUDGET_NR_SYSCALLS, X32_BIT | SYS_getpid, -1,
					 1ULL << 32 | SYS_getpid };
	pid_t pid = offer(ask);

	for (size_t i = 0; i < ARRAY_SIZE(numbers); i++)
		CHECK_EQ(order_substitute((struct ibudget_substitute){ .nr = numbers[i] }, 0),
			 -EINVAL);
	CHECK_EQ(order_substitute(own_pid, RESTART_CODE), -EINVAL);
	CHECK_EQ(ibudget_rearm(handle, HOLD(.thread = 1, .call = 3)), -EINVAL);
	CHECK_EQ(ibudget_rearm(handle, HOLD(.thread = 1, .call = 5)), -EINVAL);
	CHECK_EQ(ibudget_rearm(handle, REQUEST(.flags = TURNS | 1U << 11, .thread = 1)), -EINVAL);
	run_only(own_pid);
	/* It is in front of no call now. */
	CHECK_EQ(order_substitute(own_pid, 0), -EINVAL);
	expect_result(pid, pid);
}

CASE(a_request_of_the_old_size_still_decides_a_call)
{
	struct ibudget_request request = *REQUEST(.flags = TURNS, .thread = 1,
						  .call = IBUDGET_CALL_RETURN, .result = ANSWER);
	pid_t pid = offer(ask);

	request.size = offsetof(struct ibudget_request, substitute);
	memset(&request.substitute, 0xff, sizeof(request.substitute));
	SYS(ioctl(ibudget_fd(handle), IBUDGET_REARM, &request));
	await_quiet();
	expect_result(pid, ANSWER);
}

static void ask_with_closed_memory(void)
{
	CHECK_EQ(ibudget_arm(handle, REQUEST(.flags = TURNS, .count = IBUDGET_UNLIMITED)), 1);
	ask();
}

CASE(a_substitute_needs_the_grant_of_memory)
{
	pid_t pid;

	intercept(SYS_getppid, IBUDGET_RULE_ALWAYS);
	pid = spawn(ask_with_closed_memory);
	await_quiet();
	CHECK_EQ(latest[1].type, IBUDGET_EVENT_SYSCALL);
	CHECK_EQ(order_substitute(own_pid, 0), -EACCES);
	expect_result(pid, getpid());
}

static void *filter_when_told(void *unused)
{
	while (!shared->pid)
		usleep(1000);
	forbid_call_with(SECCOMP_FILTER_FLAG_TSYNC, shared->pid, shared->progress);
	shared->pid = 0;
	return unused;
}

/* A call that seccomp denies is never offered, so a sibling adds the filter later. */
static pid_t offer_beside_a_sibling(void)
{
	pthread_t sibling;
	pid_t pid;

	intercept(SYS_getppid, IBUDGET_RULE_ALWAYS);
	pid = SYS(fork());
	if (!pid) {
		CHECK(!pthread_create(&sibling, NULL, filter_when_told, NULL));
		CHECK_EQ(ibudget_arm(handle, REQUEST(.flags = TURNS | IBUDGET_F_MEMORY,
						     .count = IBUDGET_UNLIMITED)),
			 1);
		if (shared->finish)
			marked_call(SYS_getppid);
		else
			ask();
		_exit(0);
	}
	await_quiet();
	CHECK_EQ(latest[1].type, IBUDGET_EVENT_SYSCALL);
	return pid;
}

static void have_the_sibling_forbid(int nr, unsigned int penalty)
{
	shared->progress = penalty;
	shared->pid = nr;
	while (shared->pid)
		usleep(1000);
}

CASE(seccomp_denies_the_substitute)
{
	pid_t pid = offer_beside_a_sibling();

	have_the_sibling_forbid(SYS_getpid, DENIAL);
	run_only(own_pid);
	expect_result(pid, -EXDEV);
}

CASE(seccomp_does_not_meet_the_original)
{
	pid_t pid = offer_beside_a_sibling();

	have_the_sibling_forbid(SYS_getppid, SECCOMP_RET_KILL_PROCESS);
	run_only(own_pid);
	expect_result(pid, pid);
}

CASE(seccomp_sees_a_restart_again)
{
	pid_t pid = offer_beside_a_sibling();

	CHECK_EQ(substitute(endless_wait, 0), IBUDGET_EVENT_BLOCKED);
	have_the_sibling_forbid(SYS_ppoll, DENIAL);
	CHECK_EQ(ibudget_control(handle, 1, IBUDGET_C_REQUEUE), 0);
	await_quiet();
	CHECK_EQ(latest[1].type, IBUDGET_EVENT_WOKEN);
	expect_result(pid, -EXDEV);
}

CASE(the_handler_of_a_seccomp_trap_has_the_programs_registers)
{
	pid_t pid;

	catch_and_check_frame(SIGSYS);
	/* The handler gives the call no result. */
	shared->finish = true;
	pid = offer_beside_a_sibling();
	have_the_sibling_forbid(SYS_getpid, SECCOMP_RET_TRAP);
	CHECK_EQ(substitute(own_pid, 0), IBUDGET_EVENT_EXITED);
	expect_status(pid, 0);
	CHECK_EQ(shared->traps, 1);
}

static unsigned long second_arg_of_tracee(pid_t pid)
{
	struct user_regs_struct regs;

	SYS(ptrace(PTRACE_GETREGSET, pid, NT_PRSTATUS, &(struct iovec){ &regs, sizeof(regs) }));
	return SECOND_ARG(&regs);
}

static void run_to_syscall_stop(pid_t pid)
{
	SYS(ptrace(PTRACE_SYSCALL, pid, NULL, NULL));
	expect_status(pid, W_STOPCODE(SIGTRAP));
}

CASE(a_tracer_sees_the_substitute_only_inside_the_call)
{
	pid_t pid = offer(ask);

	stop_as_tracer(pid);
	CHECK_EQ(order_substitute(own_pid, 0), 0);
	/* The thread takes the order, and is then stopped for a signal in front of the call. */
	SYS(kill(pid, SIGWINCH));
	SYS(ptrace(PTRACE_CONT, pid, NULL, NULL));
	expect_status(pid, W_STOPCODE(SIGWINCH));
	CHECK_EQ(second_arg_of_tracee(pid), MARK(1));
	run_to_syscall_stop(pid);
	CHECK_EQ(second_arg_of_tracee(pid), own_pid.args[1]);
	run_to_syscall_stop(pid);
	CHECK_EQ(second_arg_of_tracee(pid), MARK(1));
	shared->seen_pc = pid;
	SYS(ptrace(PTRACE_DETACH, pid, NULL, NULL));
	expect_result(pid, pid);
}

CASE(a_stop_in_the_wait_shows_the_programs_registers)
{
	pid_t pid = offer(ask);

	CHECK_EQ(substitute(endless_wait, ANSWER), IBUDGET_EVENT_BLOCKED);
	CHECK_EQ(latest[1].detail, SYS_getppid);
	CHECK_EQ(latest[1].args[5], MARK(5));
	stop_as_tracer(pid);
	CHECK_EQ(second_arg_of_tracee(pid), MARK(1));
	SYS(ptrace(PTRACE_DETACH, pid, NULL, NULL));
	await_quiet();
	CHECK_EQ(latest[1].type, IBUDGET_EVENT_BLOCKED);
	CHECK_EQ(ibudget_control(handle, 1, IBUDGET_C_TIME_OUT), 0);
	await_quiet();
	expect_result(pid, ANSWER);
}

CASE(a_release_at_a_tracers_entry_stop_takes_the_substitute_back)
{
	pid_t pid = offer(ask);

	stop_as_tracer(pid);
	CHECK_EQ(order_substitute(own_pid, 0), 0);
	run_to_syscall_stop(pid);
	shared->seen_pc = getpid();
	cancel(1);
	SYS(ptrace(PTRACE_DETACH, pid, NULL, NULL));
	expect_status(pid, 0);
}

CASE(a_release_in_the_wait_makes_the_programs_own_call)
{
	pid_t pid = offer(ask);

	CHECK_EQ(substitute(endless_wait, 0), IBUDGET_EVENT_BLOCKED);
	expect_result(pid, getpid());
}

CASE(a_handler_ends_a_substitute_whatever_sa_restart_says)
{
	int channel[2];
	pid_t pid;

	SYS(pipe(channel));
	catch_and_check_frame(SIGUSR1);
	pid = offer(ask);
	CHECK_EQ(
		substitute((struct ibudget_substitute){ SYS_read,
							{ channel[0], (unsigned long)channel, 1 } },
			   0),
		IBUDGET_EVENT_BLOCKED);
	SYS(kill(pid, SIGUSR1));
	await_quiet();
	CHECK_EQ(latest[1].type, IBUDGET_EVENT_WOKEN);
	CHECK_EQ(shared->traps, 0);
	expect_result(pid, -EINTR);
	CHECK_EQ(shared->traps, 1);
}

static void *take_the_signal_when_told(void *set)
{
	while (!shared->finish)
		usleep(1000);
	CHECK_EQ(sigwaitinfo(set, NULL), SIGUSR1);
	shared->finish = false;
	return NULL;
}

static void ask_twice_beside_a_sibling(void)
{
	pthread_t sibling;
	sigset_t set;

	sigemptyset(&set);
	sigaddset(&set, SIGUSR1);
	SYS(sigprocmask(SIG_BLOCK, &set, NULL));
	CHECK(!pthread_create(&sibling, NULL, take_the_signal_when_told, &set));
	SYS(sigprocmask(SIG_UNBLOCK, &set, NULL));
	CHECK_EQ(ibudget_arm(handle, REQUEST(.flags = TURNS | IBUDGET_F_MEMORY,
					     .count = IBUDGET_UNLIMITED)),
		 1);
	CHECK_EQ(marked_call(SYS_getppid), -EINTR);
	ask();
}

CASE(a_substitute_whose_signal_goes_to_a_sibling_is_not_made_again)
{
	pid_t pid;

	catch_and_check_frame(SIGUSR1);
	intercept(SYS_getppid, IBUDGET_RULE_ALWAYS);
	pid = spawn(ask_twice_beside_a_sibling);
	await_quiet();
	CHECK_EQ(substitute(endless_wait, 0), IBUDGET_EVENT_BLOCKED);
	SYS(kill(pid, SIGUSR1));
	await_quiet();
	CHECK_EQ(latest[1].type, IBUDGET_EVENT_WOKEN);
	for (shared->finish = true; shared->finish;)
		usleep(1000);
	/* So that a plan falls on the instruction of the second call. */
	do {
		rearm(REQUEST(.flags = TURNS, .thread = 1, .count = 1));
		await_quiet();
	} while (latest[1].type == IBUDGET_EVENT_EXPIRED);
	CHECK_EQ(latest[1].type, IBUDGET_EVENT_SYSCALL);
	expect_result(pid, getpid());
	CHECK_EQ(shared->traps, 0);
}

CASE(a_handler_that_comes_first_has_the_call_offered_again)
{
	pid_t pid;

	catch_and_check_frame(SIGUSR1);
	pid = offer(ask);
	SYS(kill(pid, SIGUSR1));
	await_quiet();
	CHECK_EQ(substitute(own_pid, 0), IBUDGET_EVENT_SYSCALL);
	CHECK_EQ(shared->traps, 1);
	expect_result(pid, getpid());
}

CASE(a_wait_that_fails_at_any_signal_is_requeued_and_timed_out)
{
	static struct epoll_event ready;
	struct ibudget_substitute wait = {
		SYS_epoll_pwait, { SYS(epoll_create1(0)), (unsigned long)&ready, 1, -1 }
	};
	pid_t pid = offer(ask);

	CHECK_EQ(substitute(wait, ANSWER), IBUDGET_EVENT_BLOCKED);
	CHECK_EQ(ibudget_control(handle, 1, IBUDGET_C_REQUEUE), 0);
	await_quiet();
	CHECK_EQ(latest[1].type, IBUDGET_EVENT_BLOCKED);
	CHECK_EQ(ibudget_control(handle, 1, IBUDGET_C_TIME_OUT), 0);
	await_quiet();
	CHECK_EQ(latest[1].type, IBUDGET_EVENT_WOKEN);
	expect_result(pid, ANSWER);
}

static void ask_and_expect_twins(void)
{
	pid_t child = marked_call(SYS_getppid);

	if (child)
		expect_status(child, 0);
	shared->progress++;
}

CASE(the_child_of_a_substitute_has_the_programs_registers)
{
	pid_t pid = offer(ask_and_expect_twins);

	CHECK_EQ(substitute((struct ibudget_substitute){ SYS_clone, { SIGCHLD } }, 0),
		 IBUDGET_EVENT_WOKE);
	CHECK_EQ(latest[2].type, IBUDGET_EVENT_BORN);
	CHECK_EQ(SECOND_ARG(regs_of(&latest[2])), MARK(1));
	ibudget_close(handle);
	expect_status(pid, 0);
	CHECK_EQ(shared->progress, 2);
}

CASE(a_new_program_gets_none_of_the_old_registers)
{
	static const char *const argv[] = { "/bin/true", NULL };
	pid_t pid = offer(ask);

	rearm(REQUEST(.flags = TURNS | IBUDGET_F_HOLD_AT_EXEC, .thread = 1,
		      .count = IBUDGET_UNLIMITED, .call = IBUDGET_CALL_SUBSTITUTE,
		      .substitute = { SYS_execve,
				      { (unsigned long)argv[0], (unsigned long)argv } }));
	/* It may wait for the file on the way. */
	do
		await_quiet();
	while (latest[1].type == IBUDGET_EVENT_BLOCKED);
	CHECK_EQ(latest[1].type, IBUDGET_EVENT_EXEC);
	CHECK_EQ(SECOND_ARG(regs_of(&latest[1])), 0);
	ibudget_close(handle);
	expect_status(pid, 0);
}

CASE(a_substitute_may_end_the_thread)
{
	pid_t pid = offer(ask);

	CHECK_EQ(substitute((struct ibudget_substitute){ SYS_exit_group, { 42 } }, 0),
		 IBUDGET_EVENT_EXITED);
	expect_status(pid, W_EXITCODE(42, 0));
}

CASE(a_substitute_that_loads_all_registers_keeps_them)
{
	pid_t pid;

	signal(SIGUSR1, count_signal);
	pid = offer(ask);
	intercept(SYS_rt_sigreturn, IBUDGET_RULE_ALWAYS);
	SYS(kill(pid, SIGUSR1));
	await_quiet();
	CHECK_EQ(turn(1), IBUDGET_EVENT_SYSCALL);
	CHECK_EQ(latest[1].detail, SYS_rt_sigreturn);
	run_only((struct ibudget_substitute){ .nr = SYS_rt_sigreturn });
	expect_result(pid, getpid());
}
