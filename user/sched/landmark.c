// SPDX-License-Identifier: GPL-2.0
#include <linux/futex.h>

#include "arch/arch.h"
#include "base/random.h"
#include "sched/landmark.h"
#include "symbols/names.h"

/* Those of a thread in a call, or in front of one that has been undone, are partly the kernel's. */
static bool has_own_registers(const struct thread *thread)
{
	return thread->state == THREAD_RUNNABLE && thread->event.type != IBUDGET_EVENT_SYSCALL;
}

static uint32_t hash(const struct thread *thread, uint32_t left_out)
{
	uint64_t state = 0;

	for (size_t i = 0; i < arch_nr_general_registers; i++) {
		if (!(left_out >> i & 1))
			state = random_mix(state + thread->event.regs[arch_general_registers[i]]) +
				1;
	}
	return (uint32_t)state ?: 1;
}

/* Thread ids differ from run to run. A lock word holds one beside its flags. */
static uint32_t registers_with_ids(const struct tree *tree, const struct thread *thread)
{
	uint32_t found = 0;

	for (size_t i = 0; i < arch_nr_general_registers; i++) {
		uint64_t value = thread->event.regs[arch_general_registers[i]];

		found |= (uint32_t)tree_knows_id(tree, value & ~(uint64_t)FUTEX_WAITERS) << i;
	}
	return found;
}

struct landmark landmark_of(const struct waits *waits, struct symbol_cache *symbols,
			    const struct thread *thread)
{
	struct landmark landmark = { 0 };

	if (thread->state == THREAD_EXITED)
		return (struct landmark){ .finish = FINISH_EXITED };
	landmark.place = names_place(symbols, thread);
	/* Whether a call waits for the outside world is not for a schedule to say. */
	if (thread->state == THREAD_BLOCKED && wait_of(waits, thread)->waker == WAKER_INSIDE)
		landmark.finish = FINISH_BLOCKED;
	if (landmark.place && has_own_registers(thread)) {
		landmark.left_out = registers_with_ids(waits->tree, thread);
		landmark.hash = hash(thread, landmark.left_out);
	}
	return landmark;
}

bool landmark_has_registers_of(const struct landmark *landmark, const struct thread *thread)
{
	return !landmark->hash || !has_own_registers(thread) ||
	       landmark->hash == hash(thread, landmark->left_out);
}
