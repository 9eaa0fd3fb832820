// SPDX-License-Identifier: GPL-2.0
#include <sched.h>
#include <stdlib.h>
#include <string.h>

#include "cores.h"
#include "message.h"
#include "setting.h"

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

const char *cores_big(void)
{
	/* An event that names no PMU goes to whichever of these there is. */
	static const char *const paths[] = { "/sys/bus/event_source/devices/cpu_core/cpus",
					     "/sys/bus/event_source/devices/cpu/cpus" };

	for (size_t i = 0; i < ARRAY_SIZE(paths); i++) {
		cpu_set_t online, big;

		if (!*setting(paths[i]))
			continue;
		online = parse_list(setting("/sys/devices/system/cpu/online"));
		big = parse_list(setting(paths[i]));
		CPU_AND(&big, &big, &online);
		return CPU_EQUAL(&big, &online) ? NULL : setting(paths[i]);
	}
	return NULL;
}

static bool confine(pid_t tid, const char *list, cpu_set_t *earlier)
{
	cpu_set_t cpus = parse_list(list);

	if (sched_getaffinity(tid, sizeof(*earlier), earlier))
		return false;
	CPU_AND(&cpus, &cpus, earlier);
	return !sched_setaffinity(tid, sizeof(cpus), &cpus);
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
