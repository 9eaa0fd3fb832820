// SPDX-License-Identifier: GPL-2.0
/*
 * A child waits for a terminal of its own, is disturbed, and then gets a byte. For each way to wait
 * and to disturb, this prints how many waits have failed with EINTR.
 */
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/epoll.h>
#include <sys/wait.h>

#include "check.h"

#define PAUSE_US 200000

enum disturbance {
	HANDLER,
	RESTARTING_HANDLER,
	STOP,
	TYPED_STOP,
	NR_DISTURBANCES
};

static void on_signal(int number)
{
	(void)number;
}

static int by_read(int fd)
{
	return (int)read(fd, &(char){ 0 }, 1);
}

static int by_poll(int fd)
{
	return poll(&(struct pollfd){ fd, POLLIN, 0 }, 1, -1);
}

static int by_epoll(int fd)
{
	struct epoll_event event = { .events = EPOLLIN };
	int set = epoll_create1(0);

	SYS(epoll_ctl(set, EPOLL_CTL_ADD, fd, &event));
	return epoll_wait(set, &event, 1, -1);
}

static void await_input(int (*way)(int), int fd, enum disturbance how)
{
	struct sigaction action = { .sa_handler = on_signal,
				    .sa_flags = how == RESTARTING_HANDLER ? SA_RESTART : 0 };
	int failures = 0, result;

	SYS(sigaction(SIGUSR1, &action, NULL));
	while ((result = way(fd)) < 0 && errno == EINTR)
		failures++;
	_exit(result == 1 ? failures : 99);
}

/* As a shell does. */
static void lead_session(int (*way)(int), int master, enum disturbance how)
{
	int slave, status;
	pid_t job;

	SYS(setsid());
	slave = open(ptsname(master), O_RDWR);
	job = fork();
	if (!job) {
		usleep(PAUSE_US);
		await_input(way, slave, how);
	}
	SYS(setpgid(job, job));
	SYS(tcsetpgrp(slave, job));
	usleep(2 * PAUSE_US);
	if (how == TYPED_STOP)
		SYS(write(master, "\32", 1));
	else
		SYS(kill(job, how == STOP ? SIGSTOP : SIGUSR1));
	if (how >= STOP) {
		CHECK(waitpid(job, &status, WUNTRACED) == job && WIFSTOPPED(status));
		SYS(kill(job, SIGCONT));
	}
	usleep(PAUSE_US);
	SYS(write(master, "\n", 1));
	CHECK(waitpid(job, &status, 0) == job && WIFEXITED(status));
	_exit(WEXITSTATUS(status));
}

int main(void)
{
	int (*const ways[])(int) = { by_read, by_poll, by_epoll };

	for (size_t i = 0; i < NR_DISTURBANCES * sizeof(ways) / sizeof(*ways); i++) {
		int master = posix_openpt(O_RDWR | O_NOCTTY), status;

		SYS(unlockpt(master));
		if (!fork())
			lead_session(ways[i / NR_DISTURBANCES], master, i % NR_DISTURBANCES);
		SYS(wait(&status));
		SYS(close(master));
		dprintf(STDOUT_FILENO, "%d", WIFEXITED(status) ? WEXITSTATUS(status) : -1);
	}
	return 0;
}
