// SPDX-License-Identifier: GPL-2.0
/*
 * Who sees a budget over netlink.
 *
 * BUILD: -libudget -Wl,-z,now
 */
#include "users.h"

static void tally(const struct ibudget_budget *budget, void *count)
{
	*(int *)count += budget->thread > 0;
}

static int count_listed(void)
{
	int count = 0;

	CHECK_EQ(ibudget_list(tally, &count), 0);
	return count;
}

static void hold_one_and_stop(void)
{
	log_in(USER);
	spawn_held(sled);
	raise(SIGSTOP);
}

static void expect_of_a_users_budget(void (*viewer)(void))
{
	pid_t holder = spawn(hold_one_and_stop);

	expect_status(holder, W_STOPCODE(SIGSTOP));
	CHECK_EQ(count_listed(), 1);
	run_child(viewer);
	SYS(kill(holder, SIGCONT));
	expect_status(holder, 0);
}

static void see_it_as_the_user(void)
{
	become(USER, USER);
	CHECK_EQ(count_listed(), 1);
}

CASE(the_user_sees_it_from_any_process)
{
	expect_of_a_users_budget(see_it_as_the_user);
}

static void see_nothing(void)
{
	struct ibudget_monitor *monitor;

	CHECK_EQ(count_listed(), 0);
	CHECK_EQ(ibudget_monitor_open(&monitor), -EPERM);
}

static void see_nothing_as_another(void)
{
	become(OTHER, OTHER);
	see_nothing();
}

CASE(another_user_does_not)
{
	expect_of_a_users_budget(see_nothing_as_another);
}

static void see_nothing_from_namespaces(void)
{
	struct ibudget_monitor *monitor;
	int count = 0;

	become(OTHER, OTHER);
	enter_user_namespace();
	see_nothing();
	/* Here the caller's CAP_NET_ADMIN would count. */
	SYS(unshare(CLONE_NEWNET));
	CHECK_EQ(ibudget_list(tally, &count), -ENOENT);
	CHECK_EQ(ibudget_monitor_open(&monitor), -ENOENT);
}

CASE(nor_does_root_of_a_user_namespace)
{
	expect_of_a_users_budget(see_nothing_from_namespaces);
}

static void see_an_empty_list(void)
{
	CHECK_EQ(count_listed(), 0);
}

static void look_from_a_pid_namespace(void)
{
	SYS(unshare(CLONE_NEWPID));
	run_child(see_an_empty_list);
}

CASE(a_pid_namespace_shows_only_its_own)
{
	expect_of_a_users_budget(look_from_a_pid_namespace);
}

static void run_setuid_program(void)
{
	SYS(execl(SECRET("setuid-root"), SECRET("setuid-root"), "stop", NULL));
}

CASE(a_setuid_program_leaves_the_list)
{
	struct subject child;

	log_in(USER);
	child = spawn_held(run_setuid_program);
	CHECK_EQ(count_listed(), 1);
	rearm(HOLD(.thread = child.thread, .count = IBUDGET_UNLIMITED));
	expect_status(child.pid, W_STOPCODE(SIGSTOP));
	CHECK_EQ(count_listed(), 0);
	SYS(kill(child.pid, SIGCONT));
	expect_status(child.pid, 0);
}
