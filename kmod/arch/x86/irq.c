// SPDX-License-Identifier: GPL-2.0

#include <asm/apic.h>
#include <asm/irq_vectors.h>

#include "arch/arch.h"

#define MAX_LOOKS 100

/* Not by apic_read(), whose static call is not exported. */
static bool is_requested(unsigned int vector)
{
	return apic->read(APIC_IRR + vector / 32 * 0x10) & BIT(vector % 32);
}

/*
 * User mode has interrupts on, so one that the APIC has accepted comes first. The kernel sends none
 * if it takes an earlier one to be under way, and one too many does no harm.
 */
bool ibudget_arch_hasten_irq_work(void)
{
	unsigned int looks;

	lockdep_assert_irqs_disabled();
	if (is_requested(IRQ_WORK_VECTOR))
		return true;
	apic->send_IPI_self(IRQ_WORK_VECTOR);
	for (looks = 0; looks < MAX_LOOKS; looks++) {
		if (is_requested(IRQ_WORK_VECTOR))
			return true;
		cpu_relax();
	}
	return false;
}
