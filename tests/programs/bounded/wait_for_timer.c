// SPDX-License-Identifier: GPL-2.0
/* A timer's signal that comes between the test of a flag and pause() is lost: deadlock. */
#include <signal.h>
#include <sys/time.h>
#include <unistd.h>

static volatile sig_atomic_t rung;

static void ring(int number)
{
	rung = number;
}

/* With an argument it waits in the right way. */
int main(int argc, char **argv __attribute__((__unused__)))
{
	sigset_t alarms, before;

	sigemptyset(&alarms);
	if (argc > 1)
		sigaddset(&alarms, SIGALRM);
	signal(SIGALRM, ring);
	sigprocmask(SIG_BLOCK, &alarms, &before);
	setitimer(ITIMER_REAL, &(struct itimerval){ .it_value.tv_usec = 80000 }, NULL);
	while (!rung) {
		if (argc > 1)
			sigsuspend(&before);
		else
			pause();
	}
	return 0;
}
