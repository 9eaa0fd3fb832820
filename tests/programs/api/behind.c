// SPDX-License-Identifier: GPL-2.0
/*
 * The hold behind a system call, and the rules that choose calls.
 *
 * BUILD: -libudget -Wl,-z,now
 */
#include <sys/ioctl.h>

#include "marked.h"
#include "turns.h"

#define EXEC_BIT 2

static struct ibudget_intercept rules = { .size = sizeof(rules) };

static void hold_behind(long nr, int rule)
{
	rules.behind[nr] = rule;
	CHECK_EQ(ibudget_intercept(handle, &rules), 0);
}

static struct ibudget_event go_on(struct subject child, enum ibudget_event_type end)
{
	rearm(HOLD(.thread = child.thread, .count = IBUDGET_UNLIMITED));
	return expect_event(end);
}

static void map_data_then_code(void)
{
	void *page = mmap(NULL, 1, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	shared->progress++;
	CHECK(mmap(NULL, 0, PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) == MAP_FAILED);
	shared->progress++;
	SYS(mprotect(page, 1, PROT_READ | PROT_EXEC));
	shared->progress++;
	SYS(mprotect(page, 1, PROT_READ));
	shared->progress++;
}

CASE(a_bit_of_an_argument_chooses_the_calls_whatever_their_result)
{
	struct subject child = spawn_held(map_data_then_code);
	struct ibudget_event event;

	hold_behind(SYS_mmap, IBUDGET_RULE_IF_BIT(2, EXEC_BIT));
	hold_behind(SYS_mprotect, IBUDGET_RULE_IF_BIT(2, EXEC_BIT));
	event = go_on(child, IBUDGET_EVENT_RETURNED);
	CHECK_EQ(shared->progress, 1);
	CHECK_EQ(event.detail, SYS_mmap);
	CHECK_EQ(RESULT(regs_of(&event)), -EINVAL);
	event = go_on(child, IBUDGET_EVENT_RETURNED);
	CHECK_EQ(shared->progress, 2);
	CHECK_EQ(event.detail, SYS_mprotect);
	CHECK_EQ(event.args[2], PROT_READ | PROT_EXEC);
	CHECK_EQ(RESULT(regs_of(&event)), 0);
	go_on(child, IBUDGET_EVENT_EXITED);
	expect_status(child.pid, 0);
}

static void ask(void)
{
	marked_call(SYS_getppid);
}

static void check_marks(const struct ibudget_event *event, long result)
{
	CHECK_EQ(event->type, IBUDGET_EVENT_RETURNED);
	CHECK_EQ(event->detail, SYS_getppid);
	for (int i = 0; i < IBUDGET_NR_ARGS; i++)
		CHECK_EQ(event->args[i], MARK(i));
	CHECK_EQ(RESULT(regs_of(event)), result);
}

static void ask_in_vain(void)
{
	forbid_call(SYS_getppid, SECCOMP_RET_ERRNO | EXDEV);
	ask();
}

CASE(a_call_that_seccomp_denies_is_held_behind_too)
{
	struct subject child = spawn_held(ask_in_vain);
	struct ibudget_event event;

	hold_behind(SYS_getppid, IBUDGET_RULE_IF_ARG(0));
	event = go_on(child, IBUDGET_EVENT_RETURNED);
	check_marks(&event, -EXDEV);
	go_on(child, IBUDGET_EVENT_EXITED);
	expect_status(child.pid, 0);
}

CASE(a_call_can_be_held_on_both_sides_and_counts_once)
{
	unsigned long before;
	pid_t pid;

	/* Of MARK(5), these bits are set. */
	rules.rules[SYS_getppid] = IBUDGET_RULE_IF_BIT(5, 30);
	hold_behind(SYS_getppid, IBUDGET_RULE_IF_BIT(5, 0));
	pid = start(ask);
	CHECK_EQ(turn(1), IBUDGET_EVENT_SYSCALL);
	before = latest[1].instructions;
	substitute((struct ibudget_substitute){ .nr = SYS_getpid }, 0);
	check_marks(&latest[1], pid);
	CHECK_EQ(latest[1].instructions, before + 1);
	CHECK_EQ(turn(1), IBUDGET_EVENT_EXITED);
	expect_status(pid, 0);
}

CASE(a_clear_bit_holds_on_neither_side)
{
	pid_t pid;

	rules.rules[SYS_getppid] = IBUDGET_RULE_IF_BIT(5, 31);
	hold_behind(SYS_getppid, IBUDGET_RULE_IF_BIT(4, 0));
	pid = start(ask);
	CHECK_EQ(turn(1), IBUDGET_EVENT_EXITED);
	expect_status(pid, 0);
}

static void await_a_signal(void)
{
	CHECK_EQ(syscall(SYS_ppoll, NULL, 0, NULL, NULL, 0), -1);
}

CASE(a_turn_that_ends_there_anyway_keeps_its_event)
{
	pid_t pid;

	signal(SIGUSR1, count_signal);
	hold_behind(SYS_ppoll, IBUDGET_RULE_ALWAYS);
	pid = start(await_a_signal);
	CHECK_EQ(turn(1), IBUDGET_EVENT_BLOCKED);
	SYS(kill(pid, SIGUSR1));
	await_quiet();
	CHECK_EQ(latest[1].type, IBUDGET_EVENT_WOKEN);
	CHECK_EQ(turn(1), IBUDGET_EVENT_EXITED);
	expect_status(pid, 0);
}

static void say_so_and_await_a_signal(void)
{
	shared->progress++;
	await_a_signal();
}

CASE(a_handler_that_cuts_into_a_restart_is_not_taken_for_the_calls_end)
{
	struct subject child;

	signal(SIGUSR1, count_signal);
	hold_behind(SYS_ppoll, IBUDGET_RULE_ALWAYS);
	child = spawn_held(say_so_and_await_a_signal);
	rearm(HOLD(.thread = child.thread, .count = IBUDGET_UNLIMITED));
	while (!shared->progress)
		usleep(1000);
	usleep(MOMENT_US);
	SYS(kill(child.pid, SIGSTOP));
	expect_status(child.pid, W_STOPCODE(SIGSTOP));
	SYS(kill(child.pid, SIGUSR1));
	SYS(kill(child.pid, SIGCONT));
	expect_event(IBUDGET_EVENT_EXITED);
	expect_status(child.pid, 0);
	CHECK_EQ(shared->traps, 1);
}

CASE(the_arguments_are_those_at_entry)
{
	struct subject child = spawn_held(exec_true);

	hold_behind(SYS_execve, IBUDGET_RULE_IF_ARG(1));
	CHECK(go_on(child, IBUDGET_EVENT_RETURNED).args[1]);
	cancel(child.thread);
	expect_status(child.pid, 0);
}

static void ask_then_exec(void)
{
	CHECK_EQ(ibudget_arm(handle, REQUEST(.flags = IBUDGET_F_HOLD | IBUDGET_F_AT_EXEC)), 1);
	ask();
	exec_true();
}

CASE(no_rule_holds_a_thread_that_awaits_exec_or_has_no_hold)
{
	struct subject child;

	hold_behind(SYS_getppid, IBUDGET_RULE_ALWAYS);
	hold_behind(SYS_execve, IBUDGET_RULE_ALWAYS);
	child.pid = spawn(ask_then_exec);
	CHECK_EQ(expect_event(IBUDGET_EVENT_EXPIRED).instructions, 0);
	cancel(1);
	expect_status(child.pid, 0);

	child = spawn_held(ask);
	rearm(REQUEST(.thread = child.thread, .count = IBUDGET_UNLIMITED));
	expect_event(IBUDGET_EVENT_EXITED);
	expect_status(child.pid, 0);
}

CASE(rules_of_the_old_size_have_none_behind)
{
	pid_t pid;

	hold_behind(SYS_getppid, IBUDGET_RULE_ALWAYS);
	rules.size = offsetof(struct ibudget_intercept, behind);
	rules.rules[SYS_getppid] = IBUDGET_RULE_ALWAYS;
	SYS(ioctl(ibudget_fd(handle), IBUDGET_INTERCEPT, &rules));
	pid = start(ask);
	CHECK_EQ(turn(1), IBUDGET_EVENT_SYSCALL);
	CHECK_EQ(decide(1, IBUDGET_CALL_RUN, 0), IBUDGET_EVENT_EXITED);
	expect_status(pid, 0);
}

CASE(unknown_rules_and_the_retired_flag_are_refused)
{
	hold_behind(SYS_getppid, IBUDGET_RULE_IF_IN(IBUDGET_NR_ARGS - 1, IBUDGET_NR_SETS - 1));
	rules.behind[SYS_getppid]++;
	CHECK_EQ(ibudget_intercept(handle, &rules), -EINVAL);
	rules.rules[SYS_getppid] = rules.behind[SYS_getppid];
	rules.behind[SYS_getppid] = IBUDGET_RULE_NEVER;
	CHECK_EQ(ibudget_intercept(handle, &rules), -EINVAL);
	CHECK_EQ(ibudget_arm(handle, REQUEST(.flags = IBUDGET_F_HOLD | 1U << 11)), -EINVAL);
}
