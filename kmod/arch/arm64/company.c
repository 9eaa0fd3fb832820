// SPDX-License-Identifier: GPL-2.0

#include <linux/mm_types.h>
#include <linux/sched/signal.h>

#include "arch/arm64/company.h"
#include "base/usercode.h"

void ibudget_company_init(struct ibudget_company *company)
{
	raw_spin_lock_init(&company->lock);
}

void ibudget_company_join(struct ibudget_member *member, struct ibudget_company *company,
			  struct task_struct *task)
{
	*member = (struct ibudget_member){ .company = company, .task = task };
}

/* Any context but NMI. A stir is counted before the thread can run. */
void ibudget_company_set_still(struct ibudget_member *member, bool still)
{
	struct ibudget_company *company = member->company;
	unsigned long flags;

	if (READ_ONCE(member->still) == still)
		return;
	raw_spin_lock_irqsave(&company->lock, flags);
	if (member->still && !still) {
		hash_del(&member->node);
		member->stirs++;
		company->stirs++;
	} else if (!member->still && still && !member->has_left) {
		hash_add(company->still, &member->node, (unsigned long)member->task);
	}
	WRITE_ONCE(member->still, hash_hashed(&member->node));
	raw_spin_unlock_irqrestore(&company->lock, flags);
}

/* It is never still again. */
void ibudget_company_leave(struct ibudget_member *member)
{
	raw_spin_lock_irq(&member->company->lock);
	member->has_left = true;
	raw_spin_unlock_irq(&member->company->lock);
	ibudget_company_set_still(member, false);
}

static bool is_still(struct ibudget_company *company, const struct task_struct *task)
{
	struct ibudget_member *member;

	raw_spin_lock_irq(&company->lock);
	hash_for_each_possible(company->still, member, node, (unsigned long)task)
		if (member->task == task)
			break;
	raw_spin_unlock_irq(&company->lock);
	return member;
}

/* Adds those of @process that have our memory to @users, and stops at one that runs. */
static bool are_still(struct ibudget_company *company, struct task_struct *process,
		      unsigned int *users)
{
	struct task_struct *task;

	for_each_thread(process, task) {
		if (task == current || READ_ONCE(task->mm) != current->mm)
			continue;
		if (!is_still(company, task))
			return false;
		++*users;
	}
	return true;
}

static u64 others_stirs(const struct ibudget_member *self)
{
	lockdep_assert_held(&self->company->lock);
	return self->company->stirs - self->stirs;
}

struct ibudget_writers ibudget_company_find(const struct ibudget_member *self,
					    unsigned long address)
{
	struct ibudget_writers writers = { .kind = IBUDGET_WRITERS_RUNNING };
	bool still = ibudget_usercode_is(address, 1, IBUDGET_PAGE_PRIVATE);
	struct task_struct *process;
	unsigned int users = 1;

	raw_spin_lock_irq(&self->company->lock);
	writers.stirs = others_stirs(self);
	raw_spin_unlock_irq(&self->company->lock);

	rcu_read_lock();
	still = still && are_still(self->company, current, &users);
	/* The rest are processes that share the memory, or only readers of /proc and the like. */
	if (still && atomic_read(&current->mm->mm_users) > users) {
		for_each_process(process)
			if (!same_thread_group(process, current))
				still = still && are_still(self->company, process, &users);
	}
	rcu_read_unlock();
	if (still)
		writers.kind = users > 1 ? IBUDGET_WRITERS_STILL : IBUDGET_WRITERS_NONE;
	return writers;
}

/* The answer holds for as long as the caller has the company's lock. */
bool ibudget_company_has_run(const struct ibudget_member *self, struct ibudget_writers since)
{
	if (since.kind == IBUDGET_WRITERS_STILL)
		return since.stirs != others_stirs(self);
	return since.kind != IBUDGET_WRITERS_NONE;
}
