// SPDX-License-Identifier: GPL-2.0
/* BUILD: -libudget */
/* Who has opened a thread's pipes and files. The case's own process is the outsider. */
#include <fcntl.h>

#include "api.h"

#define PAGE 4096
#define NAME "/ibudget-sharing"

static int is_shared(pid_t tid, int fd, const void *address)
{
	struct ibudget_object object = { sizeof(object), 0, tid, fd, (unsigned long)address };

	return ibudget_is_shared(handle, &object);
}

static int open_of(pid_t pid, int fd, int flags)
{
	char path[64];

	snprintf(path, sizeof(path), "/proc/%d/fd/%d", pid, fd);
	return SYS(open(path, flags));
}

static void *map(int fd, int protection)
{
	void *page = mmap(NULL, PAGE, protection, MAP_SHARED, fd, 0);

	CHECK(page != MAP_FAILED);
	return page;
}

CASE(a_pipe_is_shared_while_an_outsider_has_it_open)
{
	struct subject child, other;
	int ends[2], fd;

	SYS(pipe(ends));
	child = spawn_held(work);
	close(ends[0]);
	close(ends[1]);
	CHECK_EQ(is_shared(child.pid, ends[0], NULL), 0);
	fd = open_of(child.pid, ends[1], O_WRONLY);
	CHECK_EQ(is_shared(child.pid, ends[0], NULL), 1);
	other = spawn_held(work);
	close(fd);
	CHECK_EQ(is_shared(child.pid, ends[0], NULL), 0);
	cancel(other.thread);
	CHECK_EQ(is_shared(child.pid, ends[0], NULL), 1);
	cancel(child.thread);
	finish_work(child.pid);
	expect_status(other.pid, 0);
}

static void check_file(int fd, bool has_name)
{
	void *page = map(fd, PROT_READ | PROT_WRITE), *own;
	struct subject child = spawn_held(work);

	close(fd);
	munmap(page, PAGE);
	CHECK_EQ(is_shared(child.pid, -1, page), has_name);
	shm_unlink(NAME);
	for (int flags = O_RDONLY; flags <= O_RDWR; flags += O_RDWR) {
		int copy;

		CHECK_EQ(is_shared(child.pid, -1, page), 0);
		copy = open_of(child.pid, fd, flags);
		own = map(copy, PROT_READ);
		close(copy);
		CHECK_EQ(is_shared(child.pid, -1, page), 1);
		munmap(own, PAGE);
	}
	kill(child.pid, SIGKILL);
	expect_event(IBUDGET_EVENT_EXITED);
	expect_status(child.pid, SIGKILL);
}

CASE(a_file_is_shared_while_it_has_a_name_or_an_outsider)
{
	check_file(SYS(memfd_create("table", 0)), false);
	check_file(SYS(shm_open(NAME, O_RDWR | O_CREAT, 0600)), true);
}

CASE(only_pipes_and_shared_mappings_are_asked_about)
{
	struct subject child = spawn_held(work);

	CHECK_EQ(is_shared(child.pid, ibudget_fd(handle), NULL), -EBADF);
	CHECK_EQ(is_shared(child.pid, 1 << 30, NULL), -EBADF);
	CHECK_EQ(is_shared(child.pid, -1, &child), -EBADF);
	CHECK_EQ(is_shared(child.pid, -1, (void *)-1L), -EBADF);
	CHECK_EQ(is_shared(child.pid, -2, NULL), -EINVAL);
	CHECK_EQ(is_shared(getpid(), -1, shared), -ESRCH);
	cancel(child.thread);
	finish_work(child.pid);
}

static int borrow(pid_t tid, int fd)
{
	struct ibudget_object object = { sizeof(object), 0, tid, fd, 0 };

	return ibudget_borrow(handle, &object);
}

static void grant_memory(void)
{
	CHECK(ibudget_arm(handle, REQUEST(.flags = IBUDGET_F_HOLD | IBUDGET_F_MEMORY)) > 0);
}

CASE(a_descriptor_is_borrowed_only_with_the_grant)
{
	int fd = SYS(memfd_create("lent", 0)), copy;
	struct subject plain = spawn_held(sled);
	pid_t pid = spawn(grant_memory);

	expect_event(IBUDGET_EVENT_EXPIRED);
	SYS(lseek(fd, PAGE, SEEK_SET));
	close(fd);
	CHECK_EQ(borrow(plain.pid, fd), -EACCES);
	CHECK_EQ(borrow(pid, 1 << 30), -EBADF);
	CHECK_EQ(borrow(getpid(), 0), -ESRCH);
	copy = borrow(pid, fd);
	CHECK_EQ(lseek(copy, 0, SEEK_CUR), PAGE);
	CHECK_EQ(fcntl(copy, F_GETFD), FD_CLOEXEC);
	ibudget_close(handle);
	expect_status(pid, 0);
	expect_status(plain.pid, 0);
}
