// SPDX-License-Identifier: GPL-2.0

#include <linux/math64.h>
#include <linux/nospec.h>
#include <linux/sched/task_stack.h>
#include <linux/uaccess.h>

#include "tracee/readings.h"

bool ibudget_readings_are_valid(const struct ibudget_readings *readings)
{
	for (int i = 0; i < IBUDGET_NR_DIALS; i++) {
		const struct ibudget_dial *dial = &readings->dials[i];

		if (dial->keys &&
		    (!dial->unit || max(dial->key_arg, dial->address_arg) >= IBUDGET_NR_ARGS))
			return false;
	}
	return true;
}

static u64 argument(const struct ibudget_syscall *call, unsigned long index)
{
	return call->own.args[array_index_nospec(index, IBUDGET_NR_ARGS)];
}

static const struct ibudget_dial *dial_of(const struct ibudget_readings *readings,
					  const struct ibudget_syscall *call)
{
	for (int i = 0; i < IBUDGET_NR_DIALS; i++) {
		const struct ibudget_dial *dial = &readings->dials[i];
		u64 key;

		if (!dial->keys || dial->nr != call->own.nr)
			continue;
		key = argument(call, dial->key_arg);
		if (key < BITS_PER_TYPE(dial->keys) && (dial->keys & BIT(key)))
			return dial;
	}
	return NULL;
}

bool ibudget_readings_answer(struct ibudget_readings *readings, const struct ibudget_syscall *call)
{
	const struct ibudget_dial *dial = readings->count ? dial_of(readings, call) : NULL;
	struct pt_regs *regs = current_pt_regs();
	u64 shown[2];
	u32 rest;

	if (!dial || call->budget->done >= readings->until || instruction_pointer(regs) != call->pc)
		return false;
	shown[0] = div_u64_rem(dial->origin + readings->time + readings->step, NSEC_PER_SEC, &rest);
	shown[1] = rest / dial->unit;
	/* The thread has its lock, and the page may be up to a thread that is held. */
	if (copy_to_user_nofault(u64_to_user_ptr(argument(call, dial->address_arg)), shown,
				 sizeof(shown)))
		return false;
	readings->time += readings->step;
	readings->count--;
	ibudget_arch_return_from_syscall(regs, 0);
	return true;
}
