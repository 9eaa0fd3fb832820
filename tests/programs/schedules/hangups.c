// SPDX-License-Identifier: GPL-2.0
/*
 * A child closes the writing ends of many pipes in one go, while its parent waits on the others. For
 * each way to wait and to close, this prints how many pipes the one wait has found closed.
 */
#include <fcntl.h>
#include <poll.h>
#include <sys/epoll.h>
#include <sys/wait.h>

#include "workload.h"

#define PIPES 200

static int readers[PIPES];

static int by_poll(void)
{
	struct pollfd entries[PIPES];
	int result;

	for (int i = 0; i < PIPES; i++)
		entries[i] = (struct pollfd){ readers[i], POLLIN, 0 };
	result = poll(entries, PIPES, -1);
	for (int i = 0; i < PIPES; i++)
		result -= entries[i].revents != POLLHUP;
	return result;
}

static int by_select(void)
{
	fd_set set;
	int result;

	FD_ZERO(&set);
	for (int i = 0; i < PIPES; i++)
		FD_SET(readers[i], &set);
	result = select(FD_SETSIZE, &set, NULL, NULL, NULL);
	for (int i = 0; i < PIPES; i++)
		result -= !FD_ISSET(readers[i], &set);
	return result;
}

static int wait_on_set(uint32_t flags)
{
	struct epoll_event events[PIPES];
	int set = epoll_create1(0), result, sum = PIPES * (PIPES - 1) / 2;

	for (int i = 0; i < PIPES; i++)
		epoll_ctl(set, EPOLL_CTL_ADD, readers[i],
			  &(struct epoll_event){ EPOLLIN | flags, { .u64 = i } });
	result = epoll_wait(set, events, PIPES, -1);
	for (int i = 0; i < result; i++)
		sum -= (int)events[i].data.u64;
	close(set);
	return sum ? -result : result;
}

static int by_level(void)
{
	return wait_on_set(0);
}

static int by_edge(void)
{
	return wait_on_set(EPOLLET);
}

static void try(int (*wait_for_pipes)(void), int execs)
{
	int writers[PIPES], ends[2];

	for (int i = 0; i < PIPES; i++) {
		if (pipe2(ends, O_CLOEXEC))
			abort();
		readers[i] = ends[0];
		writers[i] = ends[1];
	}
	if (!fork()) {
		sleep(1);
		if (execs)
			execl("/bin/true", "true", NULL);
		_exit(0);
	}
	for (int i = 0; i < PIPES; i++)
		close(writers[i]);
	printf("%d\n", wait_for_pipes());
	wait(NULL);
	for (int i = 0; i < PIPES; i++)
		close(readers[i]);
}

int main(void)
{
	int (*const ways[])(void) = { by_poll, by_select, by_level, by_edge };

	for (size_t i = 0; i < 2 * sizeof(ways) / sizeof(*ways); i++)
		try(ways[i / 2], i % 2 != 0);
	return 0;
}
