// SPDX-License-Identifier: GPL-2.0
/* The faults of the emulated hardware, and its tallies, as files in sysfs. */
#include "vpmu.h"

struct vpmu_knobs vpmu_knobs;

void vpmu_publish_knobs(void)
{
	if (vpmu_registers)
		__iowrite32_copy(&vpmu_registers->knobs, &vpmu_knobs,
				 sizeof(vpmu_knobs) / sizeof(u32));
}

static int set_knob(const char *text, const struct kernel_param *knob)
{
	int error = param_set_uint(text, knob);

	vpmu_publish_knobs();
	return error;
}

static const struct kernel_param_ops knob_ops = { .set = set_knob, .get = param_get_uint };

#define KNOB(name, description)                                                                    \
	module_param_cb(name, &knob_ops, &vpmu_knobs.name, 0644);                                  \
	MODULE_PARM_DESC(name, description)

KNOB(seed, "Of all that is drawn at random");

KNOB(skid, "Events between an overflow and its interrupt");
KNOB(jitter, "Up to this much more skid, drawn for each overflow");
KNOB(delay_least, "The least time that the interrupt then takes to arrive, in branches");
KNOB(delay_most, "The most, as a rule");
KNOB(delay_tail, "The most, for one interrupt in 100");
KNOB(delay_far_tail, "The most, for one interrupt in 10,000");
KNOB(drop, "One overflow in this many, but no two in a row, raises no interrupt");
KNOB(drop_counters, "Only while at least this many counters are on");
KNOB(ipi_delay, "On arm64, the most time that a CPU's IPI to itself takes, in branches");
KNOB(watchdog, "Instructions between NMIs that no overflow has raised, on average");

KNOB(overcount, "Extra counts for each return to user mode");
KNOB(overcount_on_entry, "If 1, for each interrupt and page fault instead, as it comes");
KNOB(exceptions, "If 1, the other exceptions then overcount too");
KNOB(dead_events, "Events that count nothing: 1 for interrupts, 2 far branches, 4 branches");
KNOB(interrupt_error, "One interrupt in this many is counted twice or not at all");
KNOB(speclock, "Extra counts for each locked instruction");
KNOB(speclock_every, "Only one locked instruction in this many gets them");
KNOB(speclock_rollback, "One lock in this many adds 1 to 20 instructions and their branches");
KNOB(speclock_stuck, "A mask of the CPUs on which bit 54 of LS_CFG does not turn those off");
KNOB(rep_undercount, "A rep counts this much less for each interrupt or fault in it");
KNOB(rep_undercount_odds, "Only for one in this many");
KNOB(x87_overcount, "Extra counts for each fninit, fnclex and fnsave");
KNOB(cpuid_uncounted, "If 1, cpuid counts nothing");
KNOB(cpuid_untrapped, "If 1, no single-step trap follows cpuid");
KNOB(fred, "If 1 at load, a call that returns with the trap flag set traps at once");
KNOB(unseen_exits, "Instructions between extra counts that nothing explains, on average");
KNOB(freeze, "Instructions between stretches of a million that count nothing, on average");
KNOB(faults_counted, "If 1, an arm64 instruction counts each time that it faults");
KNOB(svc_uncounted, "If 1, svc counts nothing");
KNOB(phantom_branch, "One arm64 exception in this many counts as an instruction and a branch");

static int get_tally(char *text, const struct kernel_param *tally)
{
	u64 sum = 0;

	if (!vpmu_registers)
		return -ENODEV;
	for (int cpu = 0; cpu < VPMU_MAX_CPUS; cpu++)
		sum += readq(&vpmu_registers->cpu[cpu].tally[(uintptr_t)tally->arg]);
	return sysfs_emit(text, "%llu\n", sum);
}

static int set_tally(const char *text, const struct kernel_param *tally)
{
	return -EPERM;
}

static const struct kernel_param_ops tally_ops = { .set = set_tally, .get = get_tally };

#define TALLY(name, index, description)                                                            \
	module_param_cb(name, &tally_ops, (void *)(index), 0444);                                  \
	MODULE_PARM_DESC(name, description)

TALLY(nmis, VPMU_TALLY_INTERRUPTS, "Interrupts that the PMU has raised");
TALLY(traps, VPMU_TALLY_TRAPS, "Single steps and hits of hardware breakpoints in user mode");
TALLY(msr_accesses, VPMU_TALLY_ACCESSES, "Reads and writes of the counters' registers");
