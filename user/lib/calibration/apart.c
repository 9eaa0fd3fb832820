// SPDX-License-Identifier: LGPL-2.1
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdint.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "lib/calibration/apart.h"
#include "lib/calibration/cores.h"
#include "lib/calibration/workload.h"
#include "os/procfs.h"

#define STACK_SIZE (256UL << 10)
#define AREA_SIZE (STACK_SIZE + LARGEST_PAGE + WORKLOAD_MEMORY)

struct errand {
	void (*job)(void *context, char *memory);
	void *context;
	char *memory;
	volatile bool is_done;
};

static int run_errand(void *argument)
{
	struct errand *errand = argument;
	cpu_set_t earlier;
	sigset_t own;

	/* A seccomp filter may kill it, and a core would have all of the caller's memory. */
	setrlimit(RLIMIT_CORE, &(struct rlimit){ NO_CRASH_HANDLER, NO_CRASH_HANDLER });
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	close_range(0, ~0U, 0);
	workloads_prepare();
	sigemptyset(&own);
	sigaddset(&own, SIGILL);
	sigaddset(&own, SIGTRAP);
	sigprocmask(SIG_UNBLOCK, &own, NULL);
	if (cores_confine(0, &earlier))
		errand->job(errand->context, errand->memory);
	errand->is_done = true;
	return 0;
}

/* The child cannot raise a hard limit of 0, and a crash handler on a socket heeds no limit. */
static bool would_reach_crash_handler(void)
{
	struct proc_file file = procfs_open("/proc/sys/kernel/core_pattern");
	char kind = *(procfs_next(&file, '\n') ?: "@");
	struct rlimit core;

	procfs_close(&file);
	return kind == '@' || (!getrlimit(RLIMIT_CORE, &core) && core.rlim_max < NO_CRASH_HANDLER);
}

/* No handler of the caller's may run in the child, and no debugger take it for a thread. */
static void start_and_await(struct errand *errand, char *stack)
{
	unsigned long filter = 0;
	sigset_t all, mask;
	pid_t child;

	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &mask);
	/* The caller shares the filter, so it changes only where it must. */
	if (would_reach_crash_handler())
		filter = procfs_swap_core_filter(0);
	child = clone(run_errand, stack, CLONE_VM | CLONE_VFORK | CLONE_UNTRACED, errand);
	/* A seccomp filter may have killed its first thread alone, while another is held. */
	if (child > 0 && !errand->is_done)
		kill(child, SIGKILL);
	if (child > 0)
		waitpid(child, NULL, __WCLONE);
	if (filter)
		procfs_swap_core_filter(filter);
	pthread_sigmask(SIG_SETMASK, &mask, NULL);
}

void run_apart(void (*job)(void *context, char *memory), void *context)
{
	/* Not yet accessible, so that mlockall() does not fill it. */
	char *area = mmap(NULL, AREA_SIZE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	struct errand errand = { .job = job, .context = context };

	if (area == MAP_FAILED)
		return;
	errand.memory = area + STACK_SIZE + (-(uintptr_t)area & (LARGEST_PAGE - 1));
	/* Its first use takes locks. */
	cores_big();
	/* A page that is locked or huge would not fault when a workload wants it to. */
	madvise(area, AREA_SIZE, MADV_NOHUGEPAGE);
	if (!munlock(area, AREA_SIZE) && !mprotect(area, AREA_SIZE, PROT_READ | PROT_WRITE))
		start_and_await(&errand, area + STACK_SIZE);
	munmap(area, AREA_SIZE);
}
