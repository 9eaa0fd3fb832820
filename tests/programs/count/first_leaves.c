// SPDX-License-Identifier: GPL-2.0
/* To attach to: the first thread says "ready" and exits at SIGUSR1, while a second one sleeps on. */
#include <pthread.h>
#include <signal.h>

#include "check.h"

static void *doze(void *unused)
{
	pause();
	return unused;
}

int main(void)
{
	pthread_t thread;
	sigset_t set;

	sigemptyset(&set);
	sigaddset(&set, SIGUSR1);
	SYS(sigprocmask(SIG_BLOCK, &set, NULL));
	CHECK_EQ(pthread_create(&thread, NULL, doze, NULL), 0);
	usleep(100000);
	puts("ready");
	fflush(stdout);
	SYS(sigwaitinfo(&set, NULL));
	pthread_exit(NULL);
}
