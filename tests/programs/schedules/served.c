// SPDX-License-Identifier: GPL-2.0
/* Workloads in which a thread goes on only once another has done something for it. */
#include <fcntl.h>
#include <linux/userfaultfd.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/file.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>

#include "workload.h"

static int faults;
static long page_size;

static void require(int holds)
{
	if (!holds)
		abort();
}

static void *fill_page(void *unused)
{
	static char text[1 << 16] = "served";
	struct uffdio_copy copy = { .src = (uintptr_t)text, .len = page_size };
	struct uffd_msg message;

	require(read(faults, &message, sizeof(message)) == sizeof(message));
	copy.dst = message.arg.pagefault.address & -page_size;
	require(!ioctl(faults, UFFDIO_COPY, &copy));
	return unused;
}

static void page_fault(void)
{
	struct uffdio_register range = { .mode = UFFDIO_REGISTER_MODE_MISSING };
	pthread_t server;
	char *page;

	page_size = sysconf(_SC_PAGESIZE);
	page = mmap(NULL, page_size, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	faults = (int)syscall(SYS_userfaultfd, UFFD_USER_MODE_ONLY);
	range.range = (struct uffdio_range){ (uintptr_t)page, page_size };
	require(!ioctl(faults, UFFDIO_API, &(struct uffdio_api){ .api = UFFD_API }));
	require(!ioctl(faults, UFFDIO_REGISTER, &range));
	server = start(fill_page, 0);
	memcpy(trail, page, sizeof("served"));
	pthread_join(server, NULL);
}

static void stop_child(bool is_traced)
{
	pid_t child = fork();
	int status;

	if (!child) {
		require(!is_traced || !ptrace(PTRACE_TRACEME, 0, 0, 0));
		raise(SIGSTOP);
		_exit(7);
	}
	require(waitpid(child, &status, WUNTRACED) == child && WIFSTOPPED(status));
	require(!(is_traced ? ptrace(PTRACE_DETACH, child, 0, 0) : kill(child, SIGCONT)));
	require(waitpid(child, &status, 0) == child && WEXITSTATUS(status) == 7);
	strcpy(trail, "served");
}

static void stopped_child(void)
{
	stop_child(false);
}

static void traced_child(void)
{
	stop_child(true);
}

static volatile sig_atomic_t ticks;

static void on_tick(int number)
{
	(void)number;
	ticks++;
}

/* The trail is the number of laps that were done when each signal came. */
static void ticking(void)
{
	unsigned long laps = 0;

	signal(SIGALRM, on_tick);
	for (int tick = 0; tick < 3; tick++) {
		setitimer(ITIMER_REAL, &(struct itimerval){ .it_value.tv_usec = 300 }, NULL);
		while (ticks == tick)
			laps++;
		trail_length += sprintf(trail + trail_length, "%lu ", laps);
	}
}

static char lock_path[32];

static void *take_lock(void *unused)
{
	int fd = open(lock_path, O_RDONLY);

	unlink(lock_path);
	flock(fd, LOCK_EX);
	return unused;
}

static void file_lock(void)
{
	strcpy(lock_path, "/tmp/served.XXXXXX");
	require(!flock(mkstemp(lock_path), LOCK_EX));
	pthread_join(start(take_lock, 0), NULL);
}

int main(int argc, char **argv)
{
	static const struct workload workloads[] = {
		{ "page_fault", page_fault },	  { "stopped_child", stopped_child },
		{ "traced_child", traced_child }, { "ticking", ticking },
		{ "file_lock", file_lock },	  { 0 },
	};

	return run_named(workloads, argv[argc - 1]);
}
