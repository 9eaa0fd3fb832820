// SPDX-License-Identifier: GPL-2.0
#include "search/situation.h"

bool may_time_out(const struct situation *now, const struct thread *thread)
{
	return bitset_has(&now->model->waits.timed, thread->event.thread) &&
	       now->delay + model_time_to(now->model, thread) <= now->allowance;
}

unsigned int plain_choice(const struct situation *now)
{
	const struct bitset *runnable = &now->model->tree->runnable;
	const struct thread *earliest = waits_earliest(&now->model->waits);
	unsigned int current = now->model->current;

	if (bitset_has(runnable, current) && !now->gave_way)
		return current;
	/* It may be spinning on a sleeper, which would take it a billion instructions a second. */
	if (runnable->count == 1 && bitset_has(runnable, current) && earliest &&
	    now->delay + model_time_to(now->model, earliest) <= now->max_delay)
		return earliest->event.thread;
	return bitset_round(runnable, current);
}
