// SPDX-License-Identifier: GPL-2.0
/* What the plugin cannot find out about an x86 guest by itself. */
#include "vpmu.h"

#include <linux/cpuhotplug.h>
#include <linux/suspend.h>
#include <asm/desc.h>
#include <asm/msr.h>
#include <asm/msr-trace.h>
#include <asm/nmi.h>

#define LS_CFG_NO_SPECLOCKMAP BIT_ULL(54)

/* QEMU ignores the register, and reads it as 0. */
static void on_write_msr(void *data, unsigned int msr, u64 value, int failed)
{
	if (msr == MSR_AMD64_LS_CFG)
		writeq(!!(value & LS_CFG_NO_SPECLOCKMAP),
		       &vpmu_registers->cpu[raw_smp_processor_id()].no_speclockmap);
}

static int on_cpu_down(unsigned int cpu)
{
	writeq(0, &vpmu_registers->cpu[cpu].no_speclockmap);
	return 0;
}

static int on_power_change(struct notifier_block *block, unsigned long change, void *unused)
{
	int cpu;

	if (change == PM_SUSPEND_PREPARE)
		for_each_possible_cpu(cpu)
			on_cpu_down(cpu);
	return NOTIFY_DONE;
}

/* A CPU forgets the register when it goes offline or the machine sleeps. */
static int __init emulate_ls_cfg(void)
{
	static struct notifier_block notifier = { .notifier_call = on_power_change };
	int state = cpuhp_setup_state(CPUHP_AP_ONLINE_DYN, KBUILD_MODNAME, NULL, on_cpu_down);

	if (state < 0)
		return state;
	return register_pm_notifier(&notifier) ?: register_trace_write_msr(on_write_msr, NULL);
}

static void __init publish_msr(int entry, u32 msr)
{
	writeq(native_read_msr(msr), &vpmu_registers->entry[entry]);
}

/* The plugin settles the count at each way into the kernel, so it has to know them. */
static void __init publish_entries(void)
{
	struct desc_ptr idt;

	store_idt(&idt);
	for (int vector = 0; vector < VPMU_VECTORS; vector++)
		writeq(gate_offset((gate_desc *)idt.address + vector),
		       &vpmu_registers->entry[vector]);
	publish_msr(VPMU_ENTRY_SYSCALL, MSR_LSTAR);
	publish_msr(VPMU_ENTRY_SYSCALL32, MSR_CSTAR);
	publish_msr(VPMU_ENTRY_SYSENTER, MSR_IA32_SYSENTER_EIP);
}

/* AMD's driver disowns an NMI that is very late for a counter that it has stopped. */
static int claim_late_nmi(unsigned int type, struct pt_regs *regs)
{
	return readq(&this_cpu_registers()->nmi_is_ours) ? NMI_HANDLED : NMI_DONE;
}

static int __init vpmu_init(void)
{
	int error = vpmu_map_device();

	if (error)
		return error;
	publish_entries();
	error = vpmu_start_device() ?: emulate_ls_cfg() ?: vpmu_mark_software_events();
	if (error)
		return error;
	if (readq(&vpmu_registers->linux_drives))
		return register_nmi_handler(NMI_UNKNOWN, claim_late_nmi, 0, KBUILD_MODNAME);
	return vpmu_register_driver();
}
module_init(vpmu_init);
