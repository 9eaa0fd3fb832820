// SPDX-License-Identifier: GPL-2.0
/*
 * Give one of the program's own functions a budget of instructions.
 *
 *   cc budget.c -o budget $(pkg-config --cflags --libs ibudget)
 */
#include <err.h>
#include <errno.h>
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>

#include <ibudget.h>

static sigjmp_buf out_of_budget;
static volatile unsigned long laps;

static int check(int result, const char *what)
{
	errno = -result;
	if (result < 0)
		err(EXIT_FAILURE, "%s", what);
	return result;
}

static void on_trap(int signal, siginfo_t *info, void *context)
{
	if (!ibudget_is_trap(info))
		abort();
	siglongjmp(out_of_budget, 1);
}

/* It takes no lock and allocates nothing, so it may be left at any instruction. */
static void collatz(unsigned long n)
{
	for (laps = 0; n != 1; laps++)
		n = n % 2 ? 3 * n + 1 : n / 2;
}

static void try(struct ibudget *handle, unsigned long n)
{
	struct ibudget_request request = IBUDGET_REQUEST(.count = 100000, .flags = IBUDGET_F_QUIET);
	int thread;

	if (sigsetjmp(out_of_budget, true)) {
		printf("%lu: gave up after %lu laps\n", n, laps);
		return;
	}
	thread = check(ibudget_arm(handle, &request), "arm");
	collatz(n);
	check(ibudget_cancel(handle, thread, NULL), "cancel");
	printf("%lu: done in %lu laps\n", n, laps);
}

int main(void)
{
	struct sigaction action = { .sa_sigaction = on_trap, .sa_flags = SA_SIGINFO };
	struct ibudget *handle;

	check(ibudget_open(&handle), IBUDGET_DEVICE);
	sigaction(SIGTRAP, &action, NULL);
	try(handle, 27);
	try(handle, 0); /* never comes to 1 */
	ibudget_close(handle);
	return 0;
}
