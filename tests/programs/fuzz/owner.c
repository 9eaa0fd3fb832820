// SPDX-License-Identifier: GPL-2.0
/*
 * The fuzzer's owner: its threads make random calls of one descriptor, until it is told how to end.
 *
 * BUILD: -static
 */
#include <poll.h>

#include "calls.h"

#define WORKERS 3

static void open_device(void)
{
	int fd;

	while ((fd = open(IBUDGET_DEVICE, O_RDWR | O_NONBLOCK)) < 0)
		note_error(errno);
	SYS(dup3(fd, DEVICE_FD, O_CLOEXEC));
	close(fd);
	for (int i = 0; i < RECENT_THREADS; i++)
		arena->recent[i] = 0;
	arena->tail = 0;
}

/* The victim may have died, or have a tracer already. */
static void visit(pid_t victim)
{
	int status, thread;

	if (ptrace(PTRACE_SEIZE, victim, NULL, NULL) ||
	    ptrace(PTRACE_INTERRUPT, victim, NULL, NULL) ||
	    waitpid(victim, &status, __WALL | __WNOTHREAD) < 0 || !WIFSTOPPED(status))
		return;
	thread = call_arm(DEVICE_FD, victim);
	for (unsigned long calls = below(3); calls; calls--)
		call_control(DEVICE_FD, thread > 0 ? (unsigned int)thread : some_thread(),
			     one_in(6) ? IBUDGET_C_SUSPEND : IBUDGET_C_RESUME);
	ptrace(PTRACE_DETACH, victim, NULL, status >> 16 ? 0L : WSTOPSIG(status));
}

static void *work(void *seed)
{
	struct pollfd device = { .fd = DEVICE_FD, .events = POLLIN };

	seed_thread((unsigned long)seed);
	for (;;) {
		call_anything(DEVICE_FD);
		if (one_in(16))
			visit(PICK(arena->victim));
		if (one_in(2000))
			call_arm(DEVICE_FD, 0);
		/* The victims need the CPU too. */
		if (one_in(2) && poll(&device, 1, 2) > 0)
			call_read(DEVICE_FD);
	}
	return NULL;
}

int main(int argc, char **argv)
{
	pthread_t worker;

	if (start_program(argc, argv) == BY_EXEC)
		return 0;
	map_arena();
	open_device();
	arena->owner = getpid();
	for (int i = 0; i < WORKERS; i++)
		CHECK(!pthread_create(&worker, NULL, work, (void *)below(~0U)));

	while (arena->ending == GO_ON || arena->ending == BY_SIGKILL) {
		usleep(below(20000));
		if (one_in(60)) {
			open_device();
			arena->races[CLOSES]++;
		}
	}
	if (arena->ending == BY_EXEC)
		execute(argv[0], 0, BY_EXEC);
	_exit(0);
}
