// SPDX-License-Identifier: GPL-2.0
/*
 * The limits of each user, which tests/system/test_limits.py lowers to the values below.
 *
 * BUILD: -libudget -Wl,-z,now
 */
#include "arch.h"
#include "users.h"

#define MAX_THREADS 4
#define MAX_MEMORY (256 * 1024)
#define THREAD_BYTES FILE_BYTES
#define LONGEST_LIST_BYTES (128 * 1024)

static struct subject children[MAX_THREADS];

static void expect_room(void)
{
	CHECK_EQ(ibudget_arm(handle, ENDLESS(.flags = 0)), 1);
	cancel(1);
}

static void expect_no_room(void)
{
	open_device();
	CHECK_EQ(ibudget_arm(handle, ENDLESS(.flags = 0)), -EUSERS);
}

static void hold_children(int count)
{
	for (int i = 0; i < count; i++)
		children[i] = spawn_held(sled);
}

static void fill_up_and_stop(void)
{
	log_in(USER);
	hold_children(MAX_THREADS);
	raise(SIGSTOP);
}

static void find_no_room_as_the_user(void)
{
	become(USER, USER);
	expect_no_room();
}

static void find_room_as_another_user(void)
{
	log_in(OTHER);
	expect_room();
}

static void take_a_subordinate_id(void)
{
	become(USER, USER);
	SYS(unshare(CLONE_NEWUSER));
	raise(SIGSTOP);
	SYS(setuid(1));
	expect_no_room();
}

CASE(threads_are_counted_over_all_files_and_ids_of_one_user)
{
	pid_t holder = spawn(fill_up_and_stop), pid;
	char path[64];

	expect_status(holder, W_STOPCODE(SIGSTOP));
	run_child(find_no_room_as_the_user);
	run_child(find_room_as_another_user);

	pid = spawn(take_a_subordinate_id);
	expect_status(pid, W_STOPCODE(SIGSTOP));
	snprintf(path, sizeof(path), "/proc/%d/uid_map", pid);
	write_text(path, "1 100000 1");
	SYS(kill(pid, SIGCONT));
	expect_status(pid, 0);

	SYS(kill(holder, SIGCONT));
	expect_status(holder, 0);
}

CASE(a_thread_counts_until_its_last_event_is_read)
{
	struct ibudget_info info = IBUDGET_INFO_INIT;

	log_in(USER);
	CHECK_EQ(ibudget_get_info(handle, &info), 0);
	CHECK_EQ(info.max_threads, MAX_THREADS);
	hold_children(MAX_THREADS);
	rearm(ENDLESS(.thread = children[0].thread));
	expect_status(children[0].pid, 0);
	CHECK_EQ(ibudget_arm(handle, ENDLESS(.flags = 0)), -EUSERS);
	expect_event(IBUDGET_EVENT_EXITED);
	CHECK_EQ(ibudget_arm(handle, ENDLESS(.flags = 0)), MAX_THREADS + 1);
	ibudget_close(handle);
}

static void run_a_child(void)
{
	run_child(sled);
}

CASE(a_child_beyond_the_limit_runs_free_and_is_reported)
{
	struct subject parent;

	log_in(USER);
	hold_children(MAX_THREADS - 1);
	parent = spawn_held(run_a_child);
	rearm(ENDLESS(.thread = parent.thread, .flags = IBUDGET_F_HOLD | IBUDGET_F_FOLLOW));
	CHECK_EQ(expect_event(IBUDGET_EVENT_MISSED).detail, EUSERS);
	expect_status(parent.pid, 0);
}

CASE(open_files_count_as_memory)
{
	int files = 1, fd, last = -1;

	log_in(USER + 10 + engine);
	while ((fd = open(IBUDGET_DEVICE, O_RDWR)) >= 0) {
		last = fd;
		files++;
	}
	CHECK_EQ(errno, EDQUOT);
	CHECK_EQ(files, MAX_MEMORY / FILE_BYTES);
	CHECK_EQ(ibudget_arm(handle, ENDLESS(.flags = 0)), -EDQUOT);
	close(last);
	expect_room();
}

CASE(stop_points_count_as_memory)
{
	static struct ibudget_point points[IBUDGET_MAX_POINTS];
	struct ibudget_request request =
		*HOLD(.nr_points = IBUDGET_MAX_POINTS, .points = (unsigned long)points);

	for (int i = 0; i < IBUDGET_MAX_POINTS; i++)
		points[i] = (struct ibudget_point){ sled_pc(i), 1 };
	CHECK(FILE_BYTES + 2 * (THREAD_BYTES + LONGEST_LIST_BYTES) > MAX_MEMORY);
	log_in(USER);
	hold_children(2);
	request.thread = children[0].thread;
	for (int i = 0; i < 3; i++) {
		rearm(&request);
		expect_event(IBUDGET_EVENT_EXPIRED);
	}
	request.thread = children[1].thread;
	CHECK_EQ(ibudget_rearm(handle, &request), -EDQUOT);
	CHECK(query(children[1].thread).flags & IBUDGET_E_HELD);
	cancel(children[0].thread);
	rearm(&request);
	expect_event(IBUDGET_EVENT_EXPIRED);
}

CASE(a_log_counts_as_memory)
{
	struct ibudget_log *log;

	log_in(USER);
	CHECK_EQ(ibudget_log_open(handle, 8192, 0, &log), -EDQUOT);
	CHECK_EQ(ibudget_log_open(handle, 4096, 0, &log), 0);
	open_device();
	CHECK_EQ(ibudget_log_open(handle, 4096, 0, &log), -EDQUOT);
}
