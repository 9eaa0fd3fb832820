// SPDX-License-Identifier: GPL-2.0
#include <sched.h>
#include <sys/random.h>

#include "model/answers.h"
#include "proc/process.h"

/* getrandom() may give less than it is asked for. Saved schedules depend on this limit. */
#define MAX_RANDOM_BYTES (32UL << 20)

void answers_get_random(struct answers *answers, const struct call *call)
{
	size_t size = MIN(call->args[1], MAX_RANDOM_BYTES);
	unsigned int source = call->args[2] & ~GRND_NONBLOCK;
	struct generator generator = answers->generator;
	g_autofree void *bytes = NULL;
	ssize_t moved;

	if (source && source != GRND_RANDOM && source != GRND_INSECURE)
		return;
	bytes = g_malloc(size + 1);
	generator_draw(&generator, bytes, size);
	moved = call_give(call, call->args[0], bytes, size, 0);
	if (moved > 0)
		call->request->result = moved;
	if (moved >= 0)
		answers->generator = generator;
}

/*
 * Programs size their thread pools by this, and the C library its arenas. A schedule saves only how
 * many CPUs there are, so every run sees them numbered from 0.
 */
void answers_get_cpus(const struct answers *answers, const struct call *call)
{
	uint64_t count = answers->cpus ?: process_cpus(call->thread->event.tid);
	size_t size = CPU_ALLOC_SIZE(count), room = (unsigned int)call->args[1];
	cpu_set_t *cpus;

	if (!count || room < size || room % sizeof(long) || answers->affinity_was_set)
		return;
	cpus = g_malloc0(size);
	for (size_t cpu = 0; cpu < count; cpu++)
		CPU_SET_S(cpu, size, cpus);
	call_give(call, call->args[2], cpus, size, (long)size);
	g_free(cpus);
}
