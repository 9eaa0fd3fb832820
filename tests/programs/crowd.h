/* SPDX-License-Identifier: GPL-2.0 */
/* Counters that are pinned to a CPU come first, and leave none for a thread's own. */
#ifndef CROWD_H
#define CROWD_H

#include <linux/perf_event.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/sysinfo.h>

#include "check.h"

/* A pinned event that has found no counter reads as empty. Returns its descriptor. */
static inline int take_counters(int cpu)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_HARDWARE,
		.size = sizeof(attr),
		.config = PERF_COUNT_HW_INSTRUCTIONS,
		.pinned = 1,
		.exclude_kernel = 1,
	};
	unsigned long count;
	int fd;

	do
		fd = SYS(syscall(SYS_perf_event_open, &attr, -1, cpu, -1, PERF_FLAG_FD_CLOEXEC));
	while (SYS(read(fd, &count, sizeof(count))));
	return fd;
}

/* Only for a process that opens nothing else meanwhile, and has no gaps among its descriptors. */
static inline void borrow_counters(int cpu, unsigned int microseconds)
{
	int first = SYS(dup(STDERR_FILENO)), last = take_counters(cpu);

	usleep(microseconds);
	SYS(close_range(first, last, 0));
}

static inline void run_on(pid_t pid, int cpu)
{
	cpu_set_t cpus = {};

	CPU_SET(cpu, &cpus);
	SYS(sched_setaffinity(pid, sizeof(cpus), &cpus));
}

/* A counter that goes while its thread is in the kernel, or switched out, costs nothing. */
static inline void keep_running_on(pid_t pid, int cpu)
{
	run_on(pid, cpu);
	SYS(sched_setscheduler(pid, SCHED_FIFO, &(struct sched_param){ .sched_priority = 1 }));
}

/* Needs two CPUs: a child takes the counters while the caller spins. */
static inline void take_own_counter(void)
{
	enum {
		WAITING,
		SPINNING,
		TAKEN
	};
	_Atomic int *stage = mmap(NULL, sizeof(*stage), PROT_READ | PROT_WRITE,
				  MAP_SHARED | MAP_ANONYMOUS, -1, 0);

	CHECK(stage != MAP_FAILED);
	run_on(0, 0);
	if (!SYS(fork())) {
		while (*stage != SPINNING)
			sched_yield();
		take_counters(1);
		*stage = TAKEN;
		_exit(0);
	}
	keep_running_on(0, 1);
	for (*stage = SPINNING; *stage != TAKEN;)
		;
}

#endif
