// SPDX-License-Identifier: GPL-2.0
/*
 * Only its interrupt's handler reloads a hardware counter, so a lost interrupt has no successor.
 *
 * A timer belongs to a CPU and looks at whichever thread it interrupts. So it holds no reference,
 * and nobody has to cancel it at a switch or a release: it lapses when it finds no thread to watch.
 */

#include <linux/percpu.h>

#include "arch/arch.h"
#include "clock/backstop.h"
#include "compat/version.h"

/* Every counting thread pays for each tick, and a lost interrupt is rare. */
#define BARE_INTERVAL (10 * NSEC_PER_MSEC)
/* Two ticks fall in any millisecond for which a hypervisor has stopped the counter. */
#define VIRTUAL_INTERVAL (400 * NSEC_PER_USEC)
#define INTERVAL (ibudget_arch_is_virtual() ? VIRTUAL_INTERVAL : BARE_INTERVAL)
/* Longer than nearly any skid. */
#define SECOND_LOOK min(INTERVAL, NSEC_PER_MSEC)
#define MODE HRTIMER_MODE_REL_PINNED_HARD

static DEFINE_PER_CPU(struct hrtimer, timers);

enum hrtimer_restart ibudget_backstop_again(struct hrtimer *timer, enum ibudget_next_look look)
{
	/* Another CPU's timer comes here when that goes offline. */
	if (look == IBUDGET_LOOK_NEVER || timer != this_cpu_ptr(&timers))
		return HRTIMER_NORESTART;
	hrtimer_forward_now(timer, look == IBUDGET_LOOK_SOON ? SECOND_LOOK : INTERVAL);
	return HRTIMER_RESTART;
}

/* In a counting thread that may be new to this CPU. */
void ibudget_backstop_start(void)
{
	struct hrtimer *timer = this_cpu_ptr(&timers);

	lockdep_assert_irqs_disabled();
	if (!hrtimer_is_queued(timer))
		hrtimer_start(timer, INTERVAL, MODE);
}

void __init ibudget_backstop_init(enum hrtimer_restart (*on_tick)(struct hrtimer *))
{
	int cpu;

	for_each_possible_cpu(cpu)
		hrtimer_setup(per_cpu_ptr(&timers, cpu), on_tick, CLOCK_MONOTONIC, MODE);
}

/* Once there are no threads. */
void ibudget_backstop_exit(void)
{
	int cpu;

	for_each_possible_cpu(cpu)
		hrtimer_cancel(per_cpu_ptr(&timers, cpu));
}
