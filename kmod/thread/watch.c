// SPDX-License-Identifier: GPL-2.0

#include <linux/nospec.h>
#include <linux/uaccess.h>

#include "thread/watch.h"

static bool read_operand(const struct ibudget_condition *condition, u64 *value)
{
	u64 regs[IBUDGET_NR_REGS] = {};

	if (condition->index == IBUDGET_IN_MEMORY)
		return !copy_from_user_nofault(value, u64_to_user_ptr(condition->address),
					       sizeof(*value));
	ibudget_arch_save_regs(current_pt_regs(), regs);
	*value = regs[array_index_nospec(condition->index, IBUDGET_NR_REGS)];
	return true;
}

bool ibudget_watch_meets_condition(struct ibudget_thread *t)
{
	const struct ibudget_condition *condition = &t->budget.condition;
	u64 value;
	bool meets = ibudget_memory_is_granted(&t->memory) && read_operand(condition, &value) &&
		     !((value ^ condition->value) & condition->mask);

	/* A sibling may have hidden the process. When the thread stops must then tell nothing. */
	return !ibudget_may_control_current(&t->session->owner) || meets;
}

/* In the thread's debug exception. Most hits in a loop are not its stop, and cost no more. */
static bool passes(struct ibudget_breakpoints *bps, struct pt_regs *regs)
{
	struct ibudget_thread *t = container_of(bps, struct ibudget_thread, breakpoints);
	struct ibudget_hit hit = { .pc = instruction_pointer(regs) };

	if (ibudget_budget_watches(&t->budget) && ibudget_arch_can_pass(regs)) {
		hit.can_pass = true;
		hit.is_traced = READ_ONCE(current->ptrace);
		hit.fails_condition = ibudget_watch_fails_condition(t);
		if (t->budget.branches.watches_anchor)
			hit.branches = ibudget_counter_peek_local(&t->clocks.branches);
	}
	if (!ibudget_budget_hit(&t->budget, &hit))
		return false;
	ibudget_counter_entry(&t->clocks.instructions);
	return true;
}

/* Places them. If that cannot be done, stepping has to find those places. */
bool ibudget_watch(struct ibudget_thread *t)
{
	const struct ibudget_budget *b = &t->budget;
	struct ibudget_sites sites = {};
	unsigned int i, count = 0;

	lockdep_assert_held(&t->lock);
	if (b->points && b->state != IBUDGET_AWAITING_EXEC)
		count = b->points->count;
	if (count > IBUDGET_MAX_BREAKPOINTS)
		return false;
	for (i = 0; i < count; i++)
		ibudget_sites_add(&sites, b->points->point[i].pc, NULL);
	if (b->branches.watches_anchor)
		ibudget_sites_add(&sites, b->branches.anchor, NULL);
	t->breakpoints.passes = passes;
	return ibudget_arch_watch(&t->breakpoints, &sites);
}
