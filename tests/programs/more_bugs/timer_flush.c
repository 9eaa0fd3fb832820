// SPDX-License-Identifier: GPL-2.0
/*
 * The only thread appends to a buffer that the handler of a timer's signal flushes. It shows when
 * the signal lands between the load and the store of the length. The old length comes back, and
 * what has been flushed is flushed again: SIGABRT.
 */
#include <signal.h>
#include <sys/time.h>

#include "bugs/bug.h"

#define ITEMS 20

static volatile sig_atomic_t buffer[ITEMS], length, flushed_sum, has_fired;
static sigset_t alarm_only;

static void flush(void)
{
	for (int i = 0; i < length; i++)
		flushed_sum += buffer[i];
	length = 0;
}

static void on_alarm(int number)
{
	(void)number;
	flush();
	has_fired = 1;
}

static void append(int item)
{
	int at;

	if (is_fixed)
		sigprocmask(SIG_BLOCK, &alarm_only, NULL);
	at = length;
	buffer[at] = item;
	length = at + 1;
	if (is_fixed)
		sigprocmask(SIG_UNBLOCK, &alarm_only, NULL);
}

int main(int argc, char **argv)
{
	const struct itimerval once = { .it_value.tv_usec = 10000 };
	sigset_t none;

	configure(argc, argv);
	sigemptyset(&none);
	sigemptyset(&alarm_only);
	sigaddset(&alarm_only, SIGALRM);
	signal(SIGALRM, on_alarm);
	setitimer(ITIMER_REAL, &once, NULL);
	make_noise();
	for (int item = 1; item <= ITEMS; item++)
		append(item);
	make_noise();
	sigprocmask(SIG_BLOCK, &alarm_only, NULL);
	while (!has_fired)
		sigsuspend(&none);
	flush();
	assert(flushed_sum == ITEMS * (ITEMS + 1) / 2);
	return 0;
}
