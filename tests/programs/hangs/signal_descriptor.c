// SPDX-License-Identifier: GPL-2.0
/* The signal is never raised: deadlock, "input on descriptor 3 (signalfd)". */
#include <signal.h>
#include <sys/signalfd.h>

#include "hang.h"

static int signals;

static void receive(void)
{
	struct signalfd_siginfo info;

	MUST(read(signals, &info, sizeof(info)) == sizeof(info));
}

static void notify(void)
{
	kill(getpid(), SIGUSR1);
}

int main(void)
{
	sigset_t set;

	sigemptyset(&set);
	sigaddset(&set, SIGUSR1);
	sigprocmask(SIG_BLOCK, &set, NULL);
	signals = signalfd(-1, &set, 0);
	await_worker(receive, notify);
	return 0;
}
