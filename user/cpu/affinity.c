// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <sched.h>

#include "cpu/affinity.h"

struct affinity affinity_copy(const struct affinity *affinity)
{
	return (struct affinity){ affinity->mask ? g_bytes_ref(affinity->mask) : NULL,
				  affinity->cpu };
}

void affinity_free(struct affinity *affinity)
{
	g_clear_pointer(&affinity->mask, g_bytes_unref);
}

static GBytes *all_of(size_t count)
{
	cpu_set_t *all = g_malloc0(CPU_ALLOC_SIZE(count));

	for (size_t cpu = 0; cpu < count; cpu++)
		CPU_SET_S(cpu, CPU_ALLOC_SIZE(count), all);
	return g_bytes_new_take(all, CPU_ALLOC_SIZE(count));
}

void affinity_get(const struct affinity *affinity, const struct call *call, size_t count)
{
	g_autoptr(GBytes) bytes = affinity->mask ? g_bytes_ref(affinity->mask) : all_of(count);
	size_t size, room = (unsigned int)call->args[1];
	const void *mask = g_bytes_get_data(bytes, &size);

	if (room < size || room % sizeof(long))
		call_answer(call, -EINVAL);
	else
		call_give(call, call->args[2], mask, size, (long)size);
}

void affinity_set(struct affinity *affinity, const struct call *call, size_t count)
{
	size_t size = CPU_ALLOC_SIZE(count);
	cpu_set_t *mask = g_malloc0(size);
	g_autoptr(GBytes) bytes = g_bytes_new_take(mask, size);

	call_answer(call, -EFAULT);
	if (!call_take(call, call->args[2], mask, MIN(size, (unsigned int)call->args[1])))
		return;
	for (size_t cpu = count; cpu < size * CHAR_BIT; cpu++)
		CPU_CLR_S(cpu, size, mask);
	call_answer(call, CPU_COUNT_S(size, mask) ? 0 : -EINVAL);
	if (call->request->result)
		return;
	/* Threads that are on the same CPU share what is kept for it, and so can race on that. */
	if (!CPU_ISSET_S(affinity->cpu, size, mask)) {
		for (affinity->cpu = 0; !CPU_ISSET_S(affinity->cpu, size, mask);)
			affinity->cpu++;
	}
	affinity_free(affinity);
	affinity->mask = g_steal_pointer(&bytes);
}

void affinity_get_cpu(const struct affinity *affinity, const struct call *call)
{
	const unsigned int cpu_and_node[] = { affinity->cpu, 0 };
	const struct ibudget_request *request = call->request;

	call_answer(call, 0);
	for (size_t i = 0; i < ARRAY_SIZE(cpu_and_node) && request->call != IBUDGET_CALL_ASK; i++) {
		if (call->args[i])
			call_give(call, call->args[i], &cpu_and_node[i], sizeof(*cpu_and_node),
				  request->result);
	}
}
