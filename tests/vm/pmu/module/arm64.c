// SPDX-License-Identifier: GPL-2.0
/* What the plugin cannot find out about an arm64 guest by itself. Linux's own driver does the rest. */
#include "vpmu.h"

#include <asm/sysreg.h>

/*
 * QEMU lets no plugin read these two registers, so the plugin searches QEMU's CPU for marks in them
 * when PMSWINC_EL0 is written. No other register may hold a mark by then.
 */
static void __init show_exception_registers(void)
{
	unsigned long flags, scratch;

	local_irq_save(flags);
	asm volatile("mvn %0, %1; msr elr_el1, %0\n"
		     "mvn %0, %2; msr esr_el1, %0\n"
		     "mov %0, xzr; msr pmswinc_el0, %0"
		     : "=&r"(scratch)
		     : "r"(~VPMU_MARK_ELR), "r"(~VPMU_MARK_ESR));
	local_irq_restore(flags);
}

static int __init vpmu_init(void)
{
	int error = vpmu_map_device();

	/* With no plugin, the PMU is QEMU's. */
	if (error)
		return error == -ENODEV ? vpmu_correct_qemu() : error;
	show_exception_registers();
	writeq(read_sysreg(vbar_el1), &vpmu_registers->entry[VPMU_ENTRY_VECTOR_BASE]);
	return vpmu_start_device();
}
module_init(vpmu_init);
