// SPDX-License-Identifier: GPL-2.0

#include <linux/slab.h>

#include "quota.h"
#include "thread.h"

static size_t size_of_cpus(void)
{
	return kmalloc_size_roundup(sizeof(struct ibudget_cpus) + nr_cpu_ids * sizeof(u64));
}

/* Sleeps, under t->lock. Does nothing if the count is being split already. */
int ibudget_cpus_create(struct ibudget_thread *t)
{
	struct ibudget_cpus *cpus;

	if (t->cpus)
		return 0;
	if (ibudget_quota_charge(t->session->quota, size_of_cpus(), GFP_KERNEL))
		return -EDQUOT;
	cpus = kzalloc(size_of_cpus(), GFP_KERNEL_ACCOUNT);
	if (!cpus) {
		ibudget_quota_refund(t->session->quota, size_of_cpus());
		return -ENOMEM;
	}
	/* The thread's hooks read the pointer with no lock. */
	smp_store_release(&t->cpus, cpus);
	return 0;
}

void ibudget_cpus_destroy(struct ibudget_thread *t)
{
	if (!t->cpus)
		return;
	kfree(t->cpus);
	ibudget_quota_refund(t->session->quota, size_of_cpus());
}

/* In the thread, before it can move: what it has run since the last note, it ran here. */
void ibudget_cpus_note(struct ibudget_thread *t)
{
	/* Pairs with ibudget_cpus_create(). */
	struct ibudget_cpus *cpus = smp_load_acquire(&t->cpus);
	unsigned long flags;
	u64 total;

	if (!cpus)
		return;
	raw_spin_lock_irqsave(&t->session->lock, flags);
	total = ibudget_thread_count(t, ibudget_counter_peek_local(&t->counter));
	/* It reads low while ibudget_run() moves instructions from the counter to the machine. */
	if (!cpus->complete && total > cpus->assigned) {
		cpus->count[smp_processor_id()] += total - cpus->assigned;
		cpus->assigned = total;
	}
	raw_spin_unlock_irqrestore(&t->session->lock, flags);
}

/* Under t->lock. Make the parts add up to the thread's last count, which is @total. */
void ibudget_cpus_complete(struct ibudget_thread *t, u64 total)
{
	struct ibudget_cpus *cpus = t->cpus;
	unsigned int cpu;

	if (!cpus)
		return;
	raw_spin_lock_irq(&t->session->lock);
	cpus->complete = true;
	if (total > cpus->assigned)
		cpus->count[task_cpu(t->task)] += total - cpus->assigned;
	/* A thread that is cancelled as it runs may have been noted since @total was read. */
	for (cpu = 0; cpu < nr_cpu_ids && cpus->assigned > total; cpu++) {
		u64 excess = min(cpus->count[cpu], cpus->assigned - total);

		cpus->count[cpu] -= excess;
		cpus->assigned -= excess;
	}
	raw_spin_unlock_irq(&t->session->lock);
}

/* Under the session's lock. Turn a copy of a last event into that of a CPU, while any is left. */
bool ibudget_cpus_take(struct ibudget_notice *notice, struct ibudget_event *event)
{
	struct ibudget_thread *t = notice->thread;
	unsigned int cpu;

	if (!t || notice != &t->last || !t->cpus)
		return false;
	for (cpu = 0; cpu < nr_cpu_ids; cpu++) {
		if (!t->cpus->count[cpu])
			continue;
		event->type = IBUDGET_EVENT_CPU;
		event->flags &= IBUDGET_E_INEXACT | IBUDGET_E_BOUNDED;
		event->detail = cpu;
		event->instructions = t->cpus->count[cpu];
		t->cpus->count[cpu] = 0;
		return true;
	}
	return false;
}
