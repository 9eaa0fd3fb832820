// SPDX-License-Identifier: LGPL-2.1
#include <glob.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "lib/calibration/cores.h"

#define PMUS "/sys/bus/event_source/devices/"
#define CPUS "/sys/devices/system/cpu/"
#define PATH_SIZE 512

static struct cores big;

static cpu_set_t parse_list(const char *list)
{
	cpu_set_t cpus;
	char *end;

	CPU_ZERO(&cpus);
	do {
		unsigned long first = strtoul(list, &end, 10);
		unsigned long last = *end == '-' ? strtoul(end + 1, &end, 10) : first;

		for (; first <= last && first < CPU_SETSIZE; first++)
			CPU_SET(first, &cpus);
		list = end + 1;
	} while (*end == ',');
	return cpus;
}

static struct cores cores_of(const char *list)
{
	cpu_set_t cpus = parse_list(list);
	struct cores cores = { .cpu = cpu_identify(*list ? &cpus : NULL) };

	snprintf(cores.list, sizeof(cores.list), "%s", list);
	return cores;
}

static unsigned long capacity_of(const struct cores *cores)
{
	char path[PATH_SIZE];

	snprintf(path, sizeof(path), CPUS "cpu%lu/cpu_capacity", strtoul(cores->list, NULL, 10));
	return procfs_number(path, "", 10);
}

/* A counter that can be believed comes before a fast core. */
static bool is_better(const struct cores *one, const struct cores *other)
{
	if (one->cpu.family->doubt != other->cpu.family->doubt)
		return one->cpu.family->doubt < other->cpu.family->doubt;
	return capacity_of(one) > capacity_of(other);
}

/* arm_pmu has a PMU for each kind of core. Returns false if there is none. */
static bool choose_arm_pmu(void)
{
	glob_t pmus;

	if (glob(PMUS "{armv,apple_}*", GLOB_BRACE, NULL, &pmus))
		return false;
	for (size_t i = 0; i < pmus.gl_pathc; i++) {
		char path[PATH_SIZE];
		struct cores cores;

		snprintf(path, sizeof(path), "%s/cpus", pmus.gl_pathv[i]);
		cores = cores_of(sysfs(path));
		/* Its cores are all offline. */
		if (!*cores.list)
			continue;
		snprintf(path, sizeof(path), "%s/type", pmus.gl_pathv[i]);
		cores.pmu = pmus.gl_pathc > 1 ? procfs_number(path, "", 10) : 0;
		if (!big.cpu.family || is_better(&cores, &big))
			big = cores;
	}
	globfree(&pmus);
	return big.cpu.family;
}

static void find_big_cores(void)
{
	/* An event that names no PMU goes to cpu_core, or else to cpu. */
	struct sysfs_line x86 = sysfs_read(PMUS "cpu_core/cpus");
	cpu_set_t online, counting;

	if (!*x86.line)
		x86 = sysfs_read(PMUS "cpu/cpus");
	if (*x86.line || !choose_arm_pmu())
		big = cores_of(x86.line);
	if (!*big.list)
		return;
	online = parse_list(sysfs(CPUS "online"));
	counting = parse_list(big.list);
	CPU_AND(&counting, &counting, &online);
	if (CPU_EQUAL(&counting, &online))
		*big.list = '\0';
}

const struct cores *cores_big(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, find_big_cores);
	return &big;
}

const struct cpu *this_cpu(void)
{
	return &cores_big()->cpu;
}

bool cores_confine(pid_t tid, cpu_set_t *earlier)
{
	cpu_set_t cpus = parse_list(cores_big()->list);

	if (!*cores_big()->list)
		return true;
	if (sched_getaffinity(tid, sizeof(*earlier), earlier))
		return false;
	CPU_AND(&cpus, &cpus, earlier);
	return !sched_setaffinity(tid, sizeof(cpus), &cpus);
}
