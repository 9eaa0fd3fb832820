// SPDX-License-Identifier: GPL-2.0
/*
 * Exits with 1 if SIGTRAP has come unblocked. pass_by() makes a system call within 30 instructions.
 *
 * BUILD: -Wl,-z,now
 */
#include <signal.h>
#include <unistd.h>

static __attribute__((noinline)) void pass_by(void)
{
	getppid();
	for (volatile int lap = 0; lap < 30; lap++)
		;
}

int main(void)
{
	sigset_t mask;

	sigemptyset(&mask);
	sigaddset(&mask, SIGTRAP);
	sigprocmask(SIG_BLOCK, &mask, NULL);
	pass_by();
	sigprocmask(SIG_BLOCK, NULL, &mask);
	return !sigismember(&mask, SIGTRAP);
}
