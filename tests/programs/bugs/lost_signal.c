// SPDX-License-Identifier: GPL-2.0
/* A signal is handled between the look at its flag and pause(): deadlock. */
#include <signal.h>

#include "bug.h"

static volatile sig_atomic_t has_come;
static sigset_t only_this, none;

static void take_note(int number)
{
	has_come = number;
}

static void await(void)
{
	pthread_sigmask(is_fixed ? SIG_BLOCK : SIG_UNBLOCK, &only_this, NULL);
	while (!has_come) {
		if (is_fixed)
			sigsuspend(&none);
		else
			pause();
	}
}

static void announce(void)
{
	kill(getpid(), SIGUSR1);
}

int main(int argc, char **argv)
{
	configure(argc, argv);
	signal(SIGUSR1, take_note);
	sigaddset(&only_this, SIGUSR1);
	pthread_sigmask(SIG_BLOCK, &only_this, NULL);
	RUN(await, announce);
	return 0;
}
