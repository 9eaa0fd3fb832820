// SPDX-License-Identifier: GPL-2.0
/*
 * orphan_timers WAIT FIFO: leaves a child behind that has set an interval timer and a POSIX timer, and
 * waits for them in the call WAIT. It reports to FIFO what it has got, and what is still set.
 */
#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>

#include "check.h"

static volatile sig_atomic_t alarms, value;

static void note(int number, siginfo_t *info, void *context)
{
	(void)context;
	if (number == SIGALRM)
		alarms++;
	else
		value = info->si_value.sival_int;
}

static void wait_in(const char *call)
{
	struct epoll_event event;
	int result;

	if (!strcmp(call, "pause"))
		result = pause();
	else if (!strcmp(call, "poll"))
		result = poll(NULL, 0, -1);
	else if (!strcmp(call, "epoll"))
		result = epoll_wait(SYS(epoll_create1(0)), &event, 1, -1);
	else
		result = nanosleep(&(struct timespec){ .tv_sec = 3600 }, NULL);
	CHECK(result == -1 && errno == EINTR);
}

int main(int argc, char **argv)
{
	struct sigaction action = { .sa_sigaction = note, .sa_flags = SA_SIGINFO };
	struct sigevent event = { .sigev_signo = SIGUSR1, .sigev_value.sival_int = 7 };
	struct itimerval setting = { { 0, 100000 }, { 1, 0 } };
	timer_t timer;

	CHECK(argc == 3);
	if (SYS(fork()))
		return 0;
	close(STDOUT_FILENO);
	close(STDERR_FILENO);
	SYS(sigaction(SIGALRM, &action, NULL));
	SYS(sigaction(SIGUSR1, &action, NULL));
	SYS(timer_create(CLOCK_MONOTONIC, &event, &timer));
	/* It is due before the thread can be back in its call. */
	SYS(timer_settime(timer, 0, &(struct itimerspec){ .it_value.tv_nsec = 100000 }, NULL));
	SYS(setitimer(ITIMER_REAL, &setting, NULL));
	wait_in(argv[1]);
	CHECK(value && !alarms);
	while (alarms < 2)
		wait_in(argv[1]);
	SYS(setitimer(ITIMER_REAL, &(struct itimerval){ 0 }, &setting));
	return fprintf(fopen(argv[2], "w"), "%d %ld\n", value, setting.it_interval.tv_usec) < 0;
}
