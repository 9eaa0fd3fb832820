// SPDX-License-Identifier: GPL-2.0
#include <sys/reg.h>

#include <ibudget.h>

#include "encoding.h"
#include "step_log.h"

struct logged {
	struct ibudget_record record;
	__u64 regs[IBUDGET_NR_REGS];
};

void step_log_open(struct ibudget_log *log, unsigned int capacity)
{
	*log = (struct ibudget_log){ .records = g_array_new(false, false, sizeof(struct logged)),
				     .capacity = capacity };
}

/* As a comparison in front of a jump would leave them: zero and parity. */
static uint64_t flags_of(const struct task *task, const struct instruction *instruction)
{
	int64_t difference =
		instruction->op == OP_AGAIN ? task->laps - 1 : task->value - instruction->number;

	return (difference ? 0 : 0x40) | (__builtin_parity((uint8_t)difference) ? 0 : 4);
}

void step_log_add(struct ibudget_log *log, const struct task *task,
		  const struct instruction *instruction)
{
	struct logged logged = {
		{ .index = task->count, .pc = slot_address(task->pc), .thread = task->number },
		{ [RAX] = instruction->op >= OP_SPAWN ? task->call.nr : (__u64)task->value,
		  [EFLAGS] = flags_of(task, instruction) },
	};

	encode(&logged.record, instruction);
	g_array_append_val(log->records, logged);
	g_assert(log->records->len <= log->capacity);
}

void ibudget_log_close(struct ibudget_log *log)
{
	g_clear_pointer(&log->records, g_array_unref);
}

int ibudget_log_refill(struct ibudget_log *log)
{
	g_array_remove_range(log->records, 0, log->taken);
	log->taken = 0;
	return (int)log->records->len;
}

const struct ibudget_record *ibudget_log_take(struct ibudget_log *log)
{
	if (log->taken == log->records->len)
		return NULL;
	return &g_array_index(log->records, struct logged, log->taken++).record;
}

const __u64 *ibudget_record_regs(const struct ibudget_record *record)
{
	return ((const struct logged *)record)->regs;
}
