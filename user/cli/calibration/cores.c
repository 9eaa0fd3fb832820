// SPDX-License-Identifier: GPL-2.0
#include <glob.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>

#include "cores.h"
#include "message.h"
#include "meter.h"
#include "setting.h"

#define PMUS "/sys/bus/event_source/devices/"
#define PROBE_LAPS 2

static pid_t confined;
static cpu_set_t earlier_affinity;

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

static bool confine(pid_t tid, const char *list, cpu_set_t *earlier)
{
	cpu_set_t cpus = parse_list(list);

	if (sched_getaffinity(tid, sizeof(*earlier), earlier))
		return false;
	CPU_AND(&cpus, &cpus, earlier);
	return !sched_setaffinity(tid, sizeof(cpus), &cpus);
}

static bool may_run_on(const char *list)
{
	cpu_set_t cpus = parse_list(list), allowed;

	if (sched_getaffinity(0, sizeof(allowed), &allowed))
		return false;
	CPU_AND(&cpus, &cpus, &allowed);
	return CPU_COUNT(&cpus);
}

static bool counts_on(const char *list)
{
	struct meter meter;
	cpu_set_t earlier;
	bool counts = false;
	int64_t error;

	if (!confine(0, list, &earlier))
		return false;
	if (meter_open(&meter, IBUDGET_MODEL_PLAIN, 0)) {
		counts = meter_count(&meter, &workloads[WORKLOAD_PLAIN], PROBE_LAPS, &error);
		meter_close(&meter);
	}
	sched_setaffinity(0, sizeof(earlier), &earlier);
	return counts;
}

/*
 * arm_pmu has a PMU for each kind of core. Which of them gets an event that names none depends on
 * the kernel's version and the firmware's order, so each is tried. If none counts, it is one that
 * the tool may not run on.
 */
static char *cores_by_trial(void)
{
	char *found = NULL;
	glob_t paths;

	if (glob(PMUS "{armv,apple_}*/cpus", GLOB_BRACE, NULL, &paths))
		return NULL;
	for (size_t i = 0; paths.gl_pathc > 1 && i < paths.gl_pathc; i++) {
		char *list = must(strdup(setting(paths.gl_pathv[i])));
		bool counts = counts_on(list);

		if (counts || (!found && !may_run_on(list))) {
			free(found);
			found = list;
		} else {
			free(list);
		}
		if (counts)
			break;
	}
	globfree(&paths);
	return found;
}

static char *cores_with_counter(void)
{
	/* An event that names no PMU goes to whichever of these there is. */
	static const char *const paths[] = { PMUS "cpu_core/cpus", PMUS "cpu/cpus" };

	for (size_t i = 0; i < ARRAY_SIZE(paths); i++) {
		if (*setting(paths[i]))
			return must(strdup(setting(paths[i])));
	}
	return cores_by_trial();
}

const char *cores_big(void)
{
	static const char *list;
	static bool is_known;
	cpu_set_t online, big;

	if (!is_known)
		list = cores_with_counter();
	is_known = true;
	if (!list)
		return NULL;
	online = parse_list(setting("/sys/devices/system/cpu/online"));
	big = parse_list(list);
	CPU_AND(&big, &big, &online);
	return CPU_EQUAL(&big, &online) ? NULL : list;
}

bool cores_confine_self(void)
{
	const char *list = cores_big();
	cpu_set_t earlier;

	return !list || confine(0, list, &earlier);
}

bool cores_confine(pid_t tid)
{
	const char *list = cores_big();

	if (!list)
		return true;
	if (!confine(tid, list, &earlier_affinity))
		return false;
	confined = tid;
	atexit(cores_release);
	return true;
}

void cores_release(void)
{
	if (confined)
		sched_setaffinity(confined, sizeof(earlier_affinity), &earlier_affinity);
	confined = 0;
}
