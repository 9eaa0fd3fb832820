// SPDX-License-Identifier: GPL-2.0
/*
 * Usage: rows recvmmsg|epoll_pwait2 [timed]
 *
 * Waits in that call on a socket pair of its own, and prints how many milliseconds have passed.
 */
#include <stdio.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

/* A socket rounds its timeout up to ticks, and this is whole ticks at any rate of them. */
#define TIMEOUT_MS 100

int main(int argc, char **argv)
{
	struct timespec start, end, length = { 0, TIMEOUT_MS * 1000000 };
	struct timeval option = { 0, argc > 2 ? TIMEOUT_MS * 1000 : 0 };
	struct epoll_event event = { .events = EPOLLIN };
	struct mmsghdr message = { 0 };
	int ends[2], set;

	if (argc < 2 || socketpair(AF_UNIX, SOCK_DGRAM, 0, ends))
		return 1;
	set = epoll_create1(0);
	if (epoll_ctl(set, EPOLL_CTL_ADD, ends[0], &event) ||
	    setsockopt(ends[0], SOL_SOCKET, SO_RCVTIMEO, &option, sizeof(option)))
		return 1;
	clock_gettime(CLOCK_MONOTONIC, &start);
	if (!strcmp(argv[1], "recvmmsg"))
		recvmmsg(ends[0], &message, 1, 0, NULL);
	else
		syscall(SYS_epoll_pwait2, set, &event, 1, argc > 2 ? &length : NULL, NULL, 0);
	clock_gettime(CLOCK_MONOTONIC, &end);
	printf("%ld\n",
	       (end.tv_sec - start.tv_sec) * 1000 + (end.tv_nsec - start.tv_nsec) / 1000000);
	return 0;
}
