// SPDX-License-Identifier: GPL-2.0
/*
 * Threads that a user could not debug stay out of that user's reach, whichever way they are named.
 *
 * BUILD: -libudget -Wl,-z,now
 */
#include <linux/capability.h>
#include <linux/sched.h>
#include <sys/socket.h>

#include "users.h"

static void (*disguise)(void);

static void be_root(void)
{
}

static void be_another_user(void)
{
	become(OTHER, OTHER);
}

static void be_in_another_group(void)
{
	become(USER, OTHER);
}

static void be_hidden(void)
{
	become(USER, USER);
	set_dumpable(false);
}

static void keep_a_saved_uid(void)
{
	SYS(setgid(USER));
	SYS(setresuid(USER, USER, OTHER));
	set_dumpable(true);
}

static void keep_capabilities(void)
{
	SYS(prctl(PR_SET_KEEPCAPS, 1));
	become(USER, USER);
}

static void (*const strangers[])(void) = {
	be_root,   be_another_user,  be_in_another_group,
	be_hidden, keep_a_saved_uid, keep_capabilities,
};

static void work_in_disguise(void)
{
	disguise();
	work();
}

static pid_t start_stranger(void (*kind)(void))
{
	disguise = kind;
	shared->finish = false;
	shared->pid = spawn(work_in_disguise);
	await_progress();
	return shared->pid;
}

static void expect_out_of_reach(void)
{
	CHECK_EQ(ibudget_arm(handle, HOLD(.tid = shared->pid)), -EPERM);
	CHECK_EQ(ibudget_attach(handle, HOLD(.tid = shared->pid)), -EPERM);
	expect_no_event();
}

static void try_as_user(void)
{
	log_in(USER);
	expect_out_of_reach();
}

CASE(a_user_controls_their_own_programs)
{
	struct subject child;
	pid_t pid;

	log_in(USER);
	child = spawn_held(sled);
	run_to_sled(child.thread);
	rearm(HOLD(.thread = child.thread, .count = 5000));
	CHECK_EQ(expect_event(IBUDGET_EVENT_EXPIRED).pc, sled_pc(5000));
	cancel(child.thread);
	expect_status(child.pid, 0);

	pid = spawn(work);
	CHECK_EQ(ibudget_attach(handle, HOLD(.tid = pid, .count = 100)), 2);
	CHECK_EQ(expect_event(IBUDGET_EVENT_EXPIRED).instructions, 100);
	cancel(2);
	finish_work(pid);
}

CASE(a_stranger_cannot_be_armed_running_or_traced)
{
	for (size_t i = 0; i < ARRAY_SIZE(strangers); i++) {
		pid_t pid = start_stranger(strangers[i]);

		run_child(try_as_user);
		stop_as_tracer(pid);
		run_child(try_as_user);
		SYS(ptrace(PTRACE_DETACH, pid, NULL, NULL));
		finish_work(pid);
	}
}

static void run_setuid_program(void)
{
	SYS(execl(SECRET("setuid-root"), SECRET("setuid-root"), "stop", NULL));
}

CASE(a_setuid_program_cannot_be_armed)
{
	log_in(USER);
	shared->pid = spawn(run_setuid_program);
	expect_status(shared->pid, W_STOPCODE(SIGSTOP));
	expect_out_of_reach();
	SYS(kill(shared->pid, SIGCONT));
	expect_status(shared->pid, 0);
}

static void trace_then_drop_privileges(void)
{
	stop_as_tracer(shared->pid);
	log_in(USER);
	CHECK_EQ(ibudget_arm(handle, HOLD(.tid = shared->pid)), -EPERM);
}

CASE(being_the_tracer_is_not_enough)
{
	for (size_t i = 0; i < ARRAY_SIZE(strangers); i++) {
		pid_t pid = start_stranger(strangers[i]);

		run_child(trace_then_drop_privileges);
		finish_work(pid);
	}
}

static int channel[2];

union rights {
	struct cmsghdr header;
	char space[CMSG_SPACE(sizeof(int))];
};

static void send_descriptor(void)
{
	union rights rights = { .header = { CMSG_LEN(sizeof(int)), SOL_SOCKET, SCM_RIGHTS } };
	struct msghdr message = { .msg_control = &rights, .msg_controllen = sizeof(rights) };
	int fd = ibudget_fd(handle);

	memcpy(CMSG_DATA(&rights.header), &fd, sizeof(fd));
	SYS(sendmsg(channel[0], &message, 0));
}

/* It takes the place of the handle's own. */
static void receive_descriptor(void)
{
	union rights rights = { 0 };
	struct msghdr message = { .msg_control = &rights, .msg_controllen = sizeof(rights) };
	int fd;

	SYS(recvmsg(channel[1], &message, 0));
	memcpy(&fd, CMSG_DATA(&rights.header), sizeof(fd));
	SYS(dup2(fd, ibudget_fd(handle)));
	close(fd);
}

static void expect_useless_descriptor(void)
{
	struct ibudget_event event = { .size = sizeof(event), .thread = 1 };

	/* Every command, those of later releases too, is refused before it is looked at. */
	for (int command = 0; command < 256; command++)
		REFUSED(ioctl(ibudget_fd(handle), _IO(IBUDGET_IOC, command), &event), EPERM);
	CHECK_EQ(ibudget_next_event(handle, &event, 0), -EPERM);
	CHECK_EQ(event.pc, 0);
	REFUSED((long)mmap(NULL, 1, PROT_READ, MAP_SHARED, ibudget_fd(handle), 0), EPERM);
	ibudget_close(handle);
}

static void receive_in_disguise(void)
{
	disguise();
	receive_descriptor();
	expect_useless_descriptor();
}

static void be_the_user_in_a_namespace(void)
{
	become(USER, USER);
	enter_user_namespace();
}

static void drop_capabilities(void)
{
	struct __user_cap_header_struct header = { _LINUX_CAPABILITY_VERSION_3, 0 };
	struct __user_cap_data_struct none[_LINUX_CAPABILITY_U32S_3] = { 0 };

	SYS(syscall(SYS_capset, &header, none));
}

static void pass_descriptor(uid_t opener, void (*receiver)(void))
{
	struct subject child;
	pid_t pid;

	SYS(socketpair(AF_UNIX, SOCK_DGRAM, 0, channel));
	disguise = receiver;
	pid = spawn(receive_in_disguise);
	log_in(opener);
	child = spawn_held(work);
	rearm(HOLD(.thread = child.thread, .count = 10));
	send_descriptor();
	expect_status(pid, 0);

	CHECK_EQ(expect_event(IBUDGET_EVENT_EXPIRED).instructions, 10);
	check_no_progress();
	cancel(child.thread);
	finish_work(child.pid);
}

CASE(a_descriptor_is_useless_to_another_user)
{
	pass_descriptor(USER, be_another_user);
}

CASE(a_descriptor_is_useless_in_another_user_namespace)
{
	pass_descriptor(USER, be_the_user_in_a_namespace);
}

CASE(a_descriptor_is_useless_with_fewer_capabilities)
{
	pass_descriptor(0, drop_capabilities);
}

static void arm_self_in_disguise(void)
{
	disguise();
	receive_descriptor();
	CHECK_EQ(ibudget_arm(handle, HOLD(.count = 0)), -EPERM);
}

CASE(a_stranger_cannot_arm_itself_for_the_user)
{
	pid_t pids[ARRAY_SIZE(strangers)];

	SYS(socketpair(AF_UNIX, SOCK_DGRAM, 0, channel));
	for (size_t i = 0; i < ARRAY_SIZE(strangers); i++) {
		disguise = strangers[i];
		pids[i] = spawn(arm_self_in_disguise);
	}
	log_in(USER);
	for (size_t i = 0; i < ARRAY_SIZE(strangers); i++)
		send_descriptor();
	for (size_t i = 0; i < ARRAY_SIZE(strangers); i++)
		expect_status(pids[i], 0);
	expect_no_event();
}

static void spawn_with_pid(pid_t pid, void (*body)(void))
{
	struct clone_args args = { .exit_signal = SIGCHLD,
				   .set_tid = (unsigned long)&pid,
				   .set_tid_size = 1 };

	if (SYS(syscall(SYS_clone3, &args, sizeof(args))))
		return;
	body();
	_exit(0);
}

static void outlive_a_child(void)
{
	struct ibudget_event event = IBUDGET_EVENT_INIT;
	struct subject child;

	log_in(USER);
	child = spawn_held(work);
	SYS(kill(child.pid, SIGKILL));
	expect_status(child.pid, SIGKILL);
	shared->pid = child.pid;
	raise(SIGSTOP);

	CHECK_EQ(ibudget_rearm(handle, HOLD(.thread = child.thread, .tid = child.pid)), -ESRCH);
	CHECK_EQ(ibudget_query(handle, child.thread, &event), -ESRCH);
	CHECK_EQ(expect_event(IBUDGET_EVENT_EXITED).instructions, 0);
	expect_out_of_reach();
}

CASE(a_reused_pid_inherits_no_budget)
{
	pid_t user = spawn(outlive_a_child);

	expect_status(user, W_STOPCODE(SIGSTOP));
	spawn_with_pid(shared->pid, work);
	SYS(kill(user, SIGCONT));
	expect_status(user, 0);
	finish_work(shared->pid);
}

static void open_send_and_exit(void)
{
	log_in(USER);
	send_descriptor();
}

CASE(a_reused_pid_does_not_become_the_owner)
{
	pid_t owner;

	SYS(socketpair(AF_UNIX, SOCK_DGRAM, 0, channel));
	owner = spawn(open_send_and_exit);
	expect_status(owner, 0);
	disguise = be_hidden;
	spawn_with_pid(owner, arm_self_in_disguise);
	expect_status(owner, 0);
}

static void try_as_init(void)
{
	open_device();
	CHECK_EQ(ibudget_arm(handle, HOLD(.tid = shared->pid)), -ESRCH);
	/* 1 is the caller, and not the machine's init. */
	CHECK_EQ(ibudget_arm(handle, REQUEST(.tid = 1, .count = 1000000)), 1);
	CHECK_EQ(query(1).tid, 1);
	cancel(1);
}

static void try_from_namespaces(void)
{
	be_the_user_in_a_namespace();
	open_device();
	expect_out_of_reach();
	SYS(unshare(CLONE_NEWPID));
	run_child(try_as_init);
}

CASE(root_of_a_namespace_reaches_nothing_outside)
{
	for (size_t i = 0; i < ARRAY_SIZE(strangers); i++) {
		pid_t pid = start_stranger(strangers[i]);

		run_child(try_from_namespaces);
		finish_work(pid);
	}
}

CASE(a_tracer_that_enters_a_user_namespace_loses_its_right)
{
	pid_t pid;

	become(USER, USER);
	pid = spawn(work);
	stop_as_tracer(pid);
	enter_user_namespace();
	open_device();
	CHECK_EQ(ibudget_arm(handle, HOLD(.tid = pid)), -EPERM);
	SYS(ptrace(PTRACE_DETACH, pid, NULL, NULL));
	finish_work(pid);
}

static void sandbox_a_child(void)
{
	SYS(unshare(CLONE_NEWUSER | CLONE_NEWPID));
	shared->pid = spawn(sled);
	expect_status(shared->pid, 0);
}

CASE(a_program_is_followed_into_its_own_namespaces)
{
	struct ibudget_event born;
	struct subject child;

	log_in(USER);
	child = spawn_held(sandbox_a_child);
	rearm(ENDLESS(.thread = child.thread, .flags = IBUDGET_F_HOLD | IBUDGET_F_FOLLOW));
	born = expect_event(IBUDGET_EVENT_BORN);
	run_to_sled(born.thread);
	cancel(born.thread);
	expect_status(child.pid, 0);
	CHECK_EQ(born.tid, shared->pid);
}
