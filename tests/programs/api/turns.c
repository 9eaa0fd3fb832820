// SPDX-License-Identifier: GPL-2.0
/*
 * Turns: why they end, when all is quiet, and system calls that the owner decides.
 *
 * BUILD: -libudget -Wl,-z,now
 */
#include <fcntl.h>
#include <linux/futex.h>
#include <sys/epoll.h>
#include <sys/mount.h>
#include <sys/ptrace.h>
#include <sys/socket.h>

#include "turns.h"

static int channel[2];

static void write_byte(void)
{
	SYS(write(channel[1], "", 1));
}

static void read_byte(void)
{
	char byte;

	CHECK_EQ(read(channel[0], &byte, 1), 1);
}

static void read_from_child(void)
{
	pid_t pid = spawn(write_byte);

	read_byte();
	expect_status(pid, 0);
}

CASE(each_change_of_the_runnable_set_ends_a_turn)
{
	unsigned long blocked_at;
	pid_t pid;

	SYS(pipe(channel));
	pid = start(read_from_child);
	CHECK_EQ(turn(1), IBUDGET_EVENT_WOKE);
	CHECK_EQ(latest[2].type, IBUDGET_EVENT_BORN);
	CHECK_EQ(turn(1), IBUDGET_EVENT_BLOCKED);
	CHECK_EQ(latest[1].detail, SYS_read);
	CHECK_EQ(latest[1].args[0], channel[0]);
	blocked_at = latest[1].instructions;

	CHECK_EQ(turn(2), IBUDGET_EVENT_WOKE);
	CHECK_EQ(latest[1].type, IBUDGET_EVENT_WOKEN);
	CHECK_EQ(latest[1].detail, 2);
	CHECK_EQ(latest[1].instructions, blocked_at);

	CHECK_EQ(turn(1), IBUDGET_EVENT_BLOCKED);
	CHECK_EQ(turn(2), IBUDGET_EVENT_EXITED);
	CHECK_EQ(latest[1].type, IBUDGET_EVENT_WOKEN);
	CHECK_EQ(latest[1].detail, 2);
	CHECK_EQ(turn(1), IBUDGET_EVENT_EXITED);
	expect_status(pid, 0);
}

CASE(the_outside_world_is_named_as_waker_and_sender)
{
	pid_t pid;

	SYS(pipe(channel));
	signal(SIGUSR1, count_signal);
	pid = start(read_byte);
	CHECK_EQ(turn(1), IBUDGET_EVENT_BLOCKED);
	write_byte();
	CHECK_EQ(await_quiet().detail, 0);
	CHECK_EQ(latest[1].type, IBUDGET_EVENT_WOKEN);
	CHECK_EQ(latest[1].detail, 0);
	SYS(kill(pid, SIGUSR1));
	CHECK_EQ(await_quiet().detail, SIGUSR1);
	CHECK_EQ(shared->traps, 0);
	CHECK_EQ(turn(1), IBUDGET_EVENT_EXITED);
	CHECK_EQ(shared->traps, 1);
	expect_status(pid, 0);
}

static void ask_twice(void)
{
	CHECK_EQ(syscall(SYS_getppid), 424242);
	CHECK_EQ(syscall(SYS_getppid), shared->pid);
}

CASE(an_intercepted_call_returns_or_runs_and_counts_once)
{
	struct ibudget_event offer;
	pid_t pid;

	shared->pid = getpid();
	intercept(SYS_getppid, IBUDGET_RULE_ALWAYS);
	pid = start(ask_twice);
	CHECK_EQ(turn(1), IBUDGET_EVENT_SYSCALL);
	offer = latest[1];
	CHECK_EQ(offer.detail, SYS_getppid);
	CHECK_EQ(turn(1), IBUDGET_EVENT_SYSCALL);
	CHECK_EQ(latest[1].instructions, offer.instructions);
	CHECK_EQ(latest[1].pc, offer.pc);

	rearm(REQUEST(.flags = TURNS, .thread = 1, .call = IBUDGET_CALL_RETURN, .result = 424242));
	await_quiet();
	CHECK_EQ(latest[1].type, IBUDGET_EVENT_EXPIRED);
	CHECK_EQ(latest[1].instructions, offer.instructions + 1);

	CHECK_EQ(turn(1), IBUDGET_EVENT_SYSCALL);
	CHECK_EQ(decide(1, IBUDGET_CALL_RUN, 0), IBUDGET_EVENT_EXITED);
	expect_status(pid, 0);
}

static void nap(void)
{
	SYS(syscall(SYS_nanosleep, &(struct timespec){ .tv_nsec = 1000 }, NULL));
}

static void wait_briefly(void)
{
	int word = 0;

	SYS(syscall(SYS_futex, &word, FUTEX_WAKE, 1, NULL));
	CHECK_EQ(syscall(SYS_futex, &word, FUTEX_WAIT, 0, &(struct timespec){ .tv_nsec = 1000 }),
		 -1);
	CHECK_EQ(errno, ETIMEDOUT);
}

static pid_t block_untimed(void (*body)(void))
{
	struct ibudget_substitute call = endless_wait;
	pid_t pid = start(body);

	CHECK_EQ(turn(1), IBUDGET_EVENT_SYSCALL);
	if (latest[1].detail == SYS_futex) {
		call = offered_call();
		call.args[3] = 0;
	}
	CHECK_EQ(substitute(call, latest[1].detail == SYS_futex ? -ETIMEDOUT : 0),
		 IBUDGET_EVENT_BLOCKED);
	usleep(MOMENT_US);
	expect_no_event();
	return pid;
}

static void time_out_after_a_stop(pid_t pid)
{
	unsigned long blocked_at = latest[1].instructions;

	SYS(kill(pid, SIGSTOP));
	expect_status(pid, W_STOPCODE(SIGSTOP));
	SYS(kill(pid, SIGCONT));
	await_quiet();
	CHECK_EQ(latest[1].type, IBUDGET_EVENT_BLOCKED);

	CHECK_EQ(ibudget_control(handle, 1, IBUDGET_C_TIME_OUT), 0);
	await_quiet();
	CHECK_EQ(latest[1].type, IBUDGET_EVENT_WOKEN);
	CHECK_EQ(latest[1].instructions, blocked_at);
	CHECK_EQ(ibudget_control(handle, 1, IBUDGET_C_TIME_OUT), -EALREADY);
	CHECK_EQ(turn(1), IBUDGET_EVENT_EXITED);
	expect_status(pid, 0);
}

CASE(a_sleep_ends_when_the_owner_says)
{
	intercept(SYS_nanosleep, IBUDGET_RULE_ALWAYS);
	time_out_after_a_stop(block_untimed(nap));
}

CASE(a_timed_futex_wait_ends_when_the_owner_says)
{
	intercept(SYS_futex, IBUDGET_RULE_IF_ARG(3));
	time_out_after_a_stop(block_untimed(wait_briefly));
}

#define FREEZER "/tmp/freezer"

static void set_freezer(const char *state)
{
	char command[256];

	snprintf(command, sizeof(command),
		 "cd " FREEZER
		 "/group && echo %s >freezer.state && until grep -q %s freezer.state; do :; done",
		 state, state);
	CHECK_EQ(system(command), 0);
}

/* The first version of cgroups freezes such a thread where it sleeps. */
CASE(a_timeout_that_comes_to_a_frozen_thread_ends_its_wait_at_the_thaw)
{
	FILE *tasks;
	pid_t pid;

	intercept(SYS_futex, IBUDGET_RULE_IF_ARG(3));
	pid = block_untimed(wait_briefly);
	SYS(mkdir(FREEZER, 0700));
	SYS(mount("freezer", FREEZER, "cgroup", 0, "freezer"));
	SYS(mkdir(FREEZER "/group", 0700));
	tasks = fopen(FREEZER "/group/tasks", "w");
	CHECK(tasks && fprintf(tasks, "%d\n", pid) > 0 && !fclose(tasks));

	set_freezer("FROZEN");
	CHECK_EQ(ibudget_control(handle, 1, IBUDGET_C_TIME_OUT), 0);
	set_freezer("THAWED");
	await_quiet();
	CHECK_EQ(latest[1].type, IBUDGET_EVENT_WOKEN);
	CHECK_EQ(turn(1), IBUDGET_EVENT_EXITED);
	expect_status(pid, 0);

	SYS(rmdir(FREEZER "/group"));
	SYS(umount(FREEZER));
	SYS(rmdir(FREEZER));
}

CASE(a_released_thread_gets_its_timeout_back)
{
	pid_t pid;

	intercept(SYS_futex, IBUDGET_RULE_IF_ARG(3));
	pid = block_untimed(wait_briefly);
	ibudget_close(handle);
	expect_status(pid, 0);
}

static void nap_into_a_fault(void)
{
	CHECK_EQ(syscall(SYS_nanosleep, &(struct timespec){ .tv_nsec = 1000 }, NULL), -1);
	CHECK_EQ(errno, EFAULT);
}

static void fault_in_front_of_the_handler(pid_t pid)
{
	CHECK_EQ(latest[1].type, IBUDGET_EVENT_WOKEN);
	CHECK_EQ(shared->traps, 0);
	CHECK_EQ(ibudget_control(handle, 1, IBUDGET_C_FAULT), 0);
	CHECK_EQ(ibudget_control(handle, 1, IBUDGET_C_FAULT), -EALREADY);
	ibudget_close(handle);
	expect_status(pid, 0);
	CHECK_EQ(shared->traps, 1);
}

CASE(only_an_interrupted_sleep_can_be_made_to_fault)
{
	pid_t pid;

	signal(SIGUSR1, count_signal);
	intercept(SYS_nanosleep, IBUDGET_RULE_ALWAYS);
	pid = block_untimed(nap_into_a_fault);
	CHECK_EQ(ibudget_control(handle, 1, IBUDGET_C_FAULT), -EALREADY);
	SYS(kill(pid, SIGUSR1));
	await_quiet();
	fault_in_front_of_the_handler(pid);
}

CASE(a_sleep_that_is_interrupted_before_it_blocks_ends_the_turn)
{
	pid_t pid;

	signal(SIGUSR1, count_signal);
	intercept(SYS_nanosleep, IBUDGET_RULE_ALWAYS);
	pid = start(nap_into_a_fault);
	CHECK_EQ(turn(1), IBUDGET_EVENT_SYSCALL);
	stop_as_tracer(pid);
	rearm(REQUEST(.flags = TURNS, .thread = 1, .count = IBUDGET_UNLIMITED,
		      .call = IBUDGET_CALL_SUBSTITUTE, .substitute = endless_wait));
	SYS(ptrace(PTRACE_SYSCALL, pid, NULL, NULL));
	expect_status(pid, W_STOPCODE(SIGTRAP));
	SYS(kill(pid, SIGUSR1));
	SYS(ptrace(PTRACE_DETACH, pid, NULL, NULL));
	await_quiet();
	fault_in_front_of_the_handler(pid);
}

static void lock_briefly(void)
{
	int word = getppid();

	CHECK_EQ(syscall(SYS_futex, &word, FUTEX_LOCK_PI, 0, &(struct timespec){ .tv_sec = 1 }),
		 -1);
	CHECK_EQ(errno, ETIMEDOUT);
}

CASE(a_handler_does_not_end_the_wait_for_a_pi_lock)
{
	pid_t pid;

	signal(SIGUSR1, count_signal);
	intercept(SYS_futex, IBUDGET_RULE_IF_ARG(3));
	pid = block_untimed(lock_briefly);
	SYS(kill(pid, SIGUSR1));
	await_quiet();
	ibudget_close(handle);
	expect_status(pid, 0);
	CHECK_EQ(shared->traps, 1);
}

static void wait_for_a_wake(void)
{
	SYS(syscall(SYS_futex, &shared->traps, FUTEX_WAIT, 0, NULL));
}

static void wake_one_of_two(void)
{
	spawn(wait_for_a_wake);
	spawn(wait_for_a_wake);
	SYS(syscall(SYS_futex, &shared->traps, FUTEX_WAKE, 1, NULL));
	SYS(syscall(SYS_futex, &shared->traps, FUTEX_WAKE, 1, NULL));
}

static void wait_on_an_empty_set(void)
{
	struct epoll_event event;

	CHECK(epoll_wait(SYS(epoll_create1(0)), &event, 1, -1) == -1 && errno == EINTR);
}

CASE(an_interrupt_ends_a_wait_with_no_signal)
{
	pid_t pid = start(wait_on_an_empty_set);

	CHECK_EQ(ibudget_control(handle, 1, IBUDGET_C_INTERRUPT), -EALREADY);
	CHECK_EQ(turn(1), IBUDGET_EVENT_BLOCKED);
	CHECK_EQ(ibudget_control(handle, 1, IBUDGET_C_INTERRUPT), 0);
	await_quiet();
	CHECK_EQ(latest[1].type, IBUDGET_EVENT_WOKEN);
	CHECK_EQ(turn(1), IBUDGET_EVENT_EXITED);
	expect_status(pid, 0);
}

CASE(a_requeued_waiter_goes_to_the_back_and_counts_nothing)
{
	pid_t pid = start(wake_one_of_two);
	unsigned long blocked_at;

	CHECK_EQ(turn(1), IBUDGET_EVENT_WOKE);
	CHECK_EQ(turn(1), IBUDGET_EVENT_WOKE);
	CHECK_EQ(ibudget_control(handle, 2, IBUDGET_C_REQUEUE), -EALREADY);
	CHECK_EQ(turn(2), IBUDGET_EVENT_BLOCKED);
	CHECK_EQ(turn(3), IBUDGET_EVENT_BLOCKED);
	blocked_at = latest[2].instructions;
	CHECK_EQ(ibudget_control(handle, 2, IBUDGET_C_REQUEUE), 0);
	await_quiet();

	CHECK_EQ(turn(1), IBUDGET_EVENT_WOKE);
	CHECK_EQ(latest[3].type, IBUDGET_EVENT_WOKEN);
	CHECK_EQ(latest[2].type, IBUDGET_EVENT_BLOCKED);
	CHECK_EQ(turn(1), IBUDGET_EVENT_WOKE);
	CHECK_EQ(latest[2].type, IBUDGET_EVENT_WOKEN);
	CHECK_EQ(latest[2].instructions, blocked_at);
	ibudget_close(handle);
	expect_status(pid, 0);
}

CASE(a_blocked_thread_that_is_stopped_rests_only_if_asked_to)
{
	pid_t pid;

	SYS(pipe(channel));
	pid = start(read_byte);
	CHECK_EQ(turn(1), IBUDGET_EVENT_BLOCKED);
	SYS(ptrace(PTRACE_SEIZE, pid, 0, 0));
	for (int flag = 0; flag <= (int)IBUDGET_F_REST_STOPPED; flag += IBUDGET_F_REST_STOPPED) {
		rearm(REQUEST(.flags = TURNS | flag, .thread = 1, .count = IBUDGET_UNLIMITED));
		SYS(ptrace(PTRACE_INTERRUPT, pid, 0, 0));
		SYS(waitpid(pid, NULL, 0));
		if (flag) {
			await_quiet();
			CHECK(latest[1].flags & IBUDGET_E_STOPPED);
		} else {
			usleep(MOMENT_US);
			expect_no_event();
		}
		SYS(ptrace(PTRACE_CONT, pid, 0, 0));
		await_quiet();
		CHECK_EQ(latest[1].type, IBUDGET_EVENT_BLOCKED);
		CHECK(!(latest[1].flags & IBUDGET_E_STOPPED));
	}
	ibudget_close(handle);
	write_byte();
	expect_status(pid, 0);
}

static void spawn_true(void)
{
	pid_t pid = SYS(vfork()); /* NOLINT(*fork): vfork is the subject */

	if (!pid)
		_exit(0);
	expect_status(pid, 0);
}

CASE(the_wait_in_vfork_is_a_block)
{
	pid_t pid = start(spawn_true);

	CHECK_EQ(turn(1), IBUDGET_EVENT_BLOCKED);
	CHECK_EQ(turn(2), IBUDGET_EVENT_EXITED);
	CHECK_EQ(latest[1].type, IBUDGET_EVENT_WOKEN);
	CHECK_EQ(turn(1), IBUDGET_EVENT_EXITED);
	expect_status(pid, 0);
}

CASE(quiet_comes_once_more_when_asked_for)
{
	pid_t pid = start(work);

	expect_no_event();
	CHECK_EQ(ibudget_control(handle, 1, IBUDGET_C_SETTLE), -EINVAL);
	CHECK_EQ(ibudget_control(handle, 0, IBUDGET_C_SETTLE), 0);
	expect_event(IBUDGET_EVENT_QUIET);
	expect_no_event();
	cancel(1);
	finish_work(pid);
}

static void close_three(void)
{
	close(100);
	close(101);
	close(101 + IBUDGET_SET_BITS);
}

CASE(a_set_chooses_the_calls_and_a_request_holds_behind_one)
{
	struct ibudget_request request =
		*REQUEST(.flags = TURNS, .thread = 1, .count = IBUDGET_UNLIMITED);
	pid_t pid;

	intercept(SYS_close, IBUDGET_RULE_IF_IN(0, 1));
	pid = start(close_three);
	request.sets[0][100 / 64] = 1ULL << 100 % 64;
	request.sets[1][101 / 64] = 1ULL << 101 % 64;
	rearm(&request);
	await_quiet();
	CHECK_EQ(latest[1].type, IBUDGET_EVENT_SYSCALL);
	CHECK_EQ(latest[1].args[0], 101);

	request.flags |= IBUDGET_F_BEHIND;
	request.call = IBUDGET_CALL_RUN;
	rearm(&request);
	await_quiet();
	CHECK_EQ(latest[1].type, IBUDGET_EVENT_RETURNED);
	CHECK_EQ((long)latest[1].regs[RESULT_INDEX], -EBADF);

	request.flags = TURNS;
	request.call = IBUDGET_CALL_ASK;
	rearm(&request);
	await_quiet();
	CHECK_EQ(latest[1].type, IBUDGET_EVENT_SYSCALL);
	CHECK_EQ(latest[1].args[0], 101 + IBUDGET_SET_BITS);
	CHECK_EQ(decide(1, IBUDGET_CALL_RUN, 0), IBUDGET_EVENT_EXITED);
	expect_status(pid, 0);
}

static int sockets[2];

/* It has the pipe's mutex for as long as it waits for the socket. */
static void lock_the_pipe(void)
{
	CHECK_EQ(splice(sockets[0], NULL, channel[1], NULL, 1, 0), 1);
}

static bool is_in_splice(pid_t pid)
{
	char path[64], text[16] = "";
	int fd;

	snprintf(path, sizeof(path), "/proc/%d/syscall", pid);
	fd = SYS(open(path, O_RDONLY));
	SYS(read(fd, text, sizeof(text) - 1));
	close(fd);
	return strtol(text, NULL, 10) == SYS_splice;
}

CASE(a_sleep_for_a_lock_of_the_kernel_can_be_a_block)
{
	pid_t locker, pid;

	SYS(pipe(channel));
	SYS(socketpair(AF_UNIX, SOCK_STREAM, 0, sockets));
	locker = spawn(lock_the_pipe);
	while (!is_in_splice(locker))
		usleep(1000);
	pid = start(write_byte);
	/* It may sleep for a page of its code first. */
	while (latest[1].type != IBUDGET_EVENT_BLOCKED || latest[1].detail != SYS_write) {
		if (latest[1].flags & IBUDGET_E_HELD)
			rearm(REQUEST(.flags = TURNS | IBUDGET_F_REST_ASLEEP, .thread = 1,
				      .count = IBUDGET_UNLIMITED));
		await_quiet();
	}
	SYS(write(sockets[1], "", 1));
	expect_status(locker, 0);
	await_quiet();
	CHECK_EQ(latest[1].type, IBUDGET_EVENT_WOKEN);
	CHECK_EQ(turn(1), IBUDGET_EVENT_EXITED);
	expect_status(pid, 0);
}
