// SPDX-License-Identifier: GPL-2.0
/*
 * Usage: long_wait CALL [FIFO]
 * It waits with no timeout. select and epoll watch an eventfd that nobody writes to, and FIFO.
 * With "timers" it waits for one timer, after it has set and cancelled another.
 */
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/select.h>
#include <time.h>
#include <unistd.h>

/* Beyond the first word of a set. */
#define HIGH_FD 70

static int wait_by_select(const int *fds, int count)
{
	fd_set set;

	FD_ZERO(&set);
	for (int i = 0; i < count; i++)
		FD_SET(fds[i], &set);
	return select(HIGH_FD + 1, &set, NULL, NULL, NULL);
}

static int wait_by_epoll(const int *fds, int count)
{
	struct epoll_event event = { .events = EPOLLIN };
	int epoll = epoll_create1(0);

	for (int i = 0; i < count; i++)
		epoll_ctl(epoll, EPOLL_CTL_ADD, fds[i], &event);
	return epoll_wait(epoll, &event, 1, -1);
}

static int wait_for_timer(const sigset_t *set)
{
	struct sigevent event = { .sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGUSR1 };
	timer_t timer;
	int number;

	sigprocmask(SIG_BLOCK, set, NULL);
	timer_create(CLOCK_MONOTONIC, &event, &timer);
	timer_settime(timer, 0, &(struct itimerspec){ .it_value.tv_sec = 1 }, NULL);
	alarm(100);
	alarm(0);
	return sigwait(set, &number);
}

int main(int argc, char **argv)
{
	int fds[] = { eventfd(0, 0), HIGH_FD }, number;
	sigset_t set;

	if (argc > 2)
		dup2(open(argv[2], O_RDONLY | O_NONBLOCK), HIGH_FD);
	sigemptyset(&set);
	sigaddset(&set, SIGUSR1);
	if (!strcmp(argv[1], "timers"))
		return wait_for_timer(&set);
	if (!strcmp(argv[1], "pause"))
		return pause();
	if (!strcmp(argv[1], "sigsuspend"))
		return sigsuspend(&set);
	if (!strcmp(argv[1], "sigwait"))
		return sigwait(&set, &number);
	if (!strcmp(argv[1], "poll"))
		return poll(NULL, 0, -1);
	return (strcmp(argv[1], "select") ? wait_by_epoll : wait_by_select)(fds,
									    argc > 2 ? 2 : 1) != 1;
}
