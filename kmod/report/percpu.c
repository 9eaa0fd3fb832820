// SPDX-License-Identifier: GPL-2.0

#include <linux/cpumask.h>
#include <linux/smp.h>

#include "report/percpu.h"

static void assign(struct ibudget_percpu *percpu, u64 total, unsigned int cpu)
{
	lockdep_assert_held(&percpu->lock);
	/* It reads low while the thread moves ticks from its counter to its budget. */
	if (percpu->complete || total <= percpu->assigned)
		return;
	percpu->count[cpu] += total - percpu->assigned;
	percpu->assigned = total;
}

/* In the thread, before it can move: what it has run since the last note, it ran here. */
void ibudget_percpu_note(struct ibudget_percpu *percpu, u64 total)
{
	lockdep_assert_irqs_disabled();
	raw_spin_lock(&percpu->lock);
	assign(percpu, total, smp_processor_id());
	raw_spin_unlock(&percpu->lock);
}

/* Make the parts add up to the thread's last count, which is @total. */
void ibudget_percpu_complete(struct ibudget_percpu *percpu, u64 total, unsigned int last_cpu)
{
	unsigned int cpu;

	raw_spin_lock_irq(&percpu->lock);
	assign(percpu, total, last_cpu);
	percpu->complete = true;
	/* A thread that is cancelled as it runs may have been noted since @total was read. */
	for (cpu = 0; cpu < nr_cpu_ids && percpu->assigned > total; cpu++) {
		u64 excess = min(percpu->count[cpu], percpu->assigned - total);

		percpu->count[cpu] -= excess;
		percpu->assigned -= excess;
	}
	raw_spin_unlock_irq(&percpu->lock);
}

/* Turn a copy of the thread's last event into that of a CPU, while any is left. */
bool ibudget_percpu_take(struct ibudget_percpu *percpu, struct ibudget_event *event)
{
	unsigned int cpu;

	for (cpu = 0; cpu < nr_cpu_ids; cpu++) {
		if (!percpu->count[cpu])
			continue;
		event->type = IBUDGET_EVENT_CPU;
		event->flags &= IBUDGET_E_INEXACT | IBUDGET_E_BOUNDED;
		event->detail = cpu;
		event->instructions = percpu->count[cpu];
		percpu->count[cpu] = 0;
		return true;
	}
	return false;
}
