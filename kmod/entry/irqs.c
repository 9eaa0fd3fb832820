// SPDX-License-Identifier: GPL-2.0
/* Interrupts: those that a counter may take for instructions, page faults too, and the backstop's. */

#include <linux/interrupt.h>
#include <trace/events/irq.h>
#include <trace/events/timer.h>
#ifdef CONFIG_X86
#include <asm/trace/irq_vectors.h>
#endif

#include "clock/backstop.h"
#include "compat/version.h"
#include "entry/entry.h"
#include "thread/thread.h"

/* An interrupt of kernel code is tallied too, and some twice, which only loosens a bound. */
void ibudget_irqs_tally(void)
{
	struct ibudget_thread *t;

	rcu_read_lock();
	t = ibudget_thread_find(current);
	if (t)
		ibudget_counter_entry(&t->clocks.instructions);
	rcu_read_unlock();
}

/* Some are for tracepoints that only some kernels have. */
#define TALLY(name, ...)                                                                           \
	static void __maybe_unused name(void *data, __VA_ARGS__)                                   \
	{                                                                                          \
		ibudget_irqs_tally();                                                              \
	}

TALLY(on_page_fault, unsigned long address, struct pt_regs *regs, unsigned long error_code)
TALLY(on_irq, int irq, struct irqaction *action)
TALLY(on_timer, struct hrtimer *timer, HRTIMER_EXPIRE_TIME now)
TALLY(on_softirq, unsigned int number)
TALLY(on_vector, int vector)

/* Which of these a kernel has depends on its architecture and on the interrupts that it uses. */
static struct ibudget_probe probes[] = {
	IBUDGET_PROBE(irq_handler_entry, on_irq),
	/* These two show most of the interrupts that have no tracepoint, such as Hyper-V's. */
	IBUDGET_PROBE(hrtimer_expire_entry, on_timer),
	IBUDGET_PROBE(softirq_entry, on_softirq),
#ifdef HAS_PAGE_FAULT_EVENTS
	IBUDGET_PROBE(page_fault_user, on_page_fault),
#endif
#ifdef CONFIG_X86
	IBUDGET_PROBE(error_apic_entry, on_vector),
	IBUDGET_PROBE(irq_work_entry, on_vector),
	IBUDGET_PROBE(local_timer_entry, on_vector),
	IBUDGET_PROBE(spurious_apic_entry, on_vector),
	IBUDGET_PROBE(x86_platform_ipi_entry, on_vector),
#ifdef CONFIG_SMP
	IBUDGET_PROBE(call_function_entry, on_vector),
	IBUDGET_PROBE(call_function_single_entry, on_vector),
	IBUDGET_PROBE(reschedule_entry, on_vector),
#endif
#endif
#ifdef CONFIG_X86_MCE_AMD
	IBUDGET_PROBE(deferred_error_apic_entry, on_vector),
#endif
#ifdef CONFIG_X86_MCE_THRESHOLD
	IBUDGET_PROBE(threshold_apic_entry, on_vector),
#endif
#ifdef CONFIG_X86_THERMAL_VECTOR
	IBUDGET_PROBE(thermal_apic_entry, on_vector),
#endif
	{},
};

static enum hrtimer_restart on_backstop(struct hrtimer *timer)
{
	enum ibudget_next_look look = IBUDGET_LOOK_NEVER;
	struct ibudget_thread *t;

	rcu_read_lock();
	t = ibudget_thread_find(current);
	if (t)
		look = max(ibudget_counter_tick(&t->clocks.instructions),
			   ibudget_counter_tick(&t->clocks.branches));
	rcu_read_unlock();
	return ibudget_backstop_again(timer, look);
}

void __init ibudget_irqs_init(void)
{
	ibudget_probeset_init(&ibudget_irq_probes, probes);
	ibudget_backstop_init(on_backstop);
}
