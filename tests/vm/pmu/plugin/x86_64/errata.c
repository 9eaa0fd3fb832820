// SPDX-License-Identifier: GPL-2.0
/* What single instructions do to the counts, beyond retiring. */
#include "x86.h"

#define LONGEST_ROLLBACK 20

static bool locks_are_speculative(unsigned int cpu)
{
	const struct vpmu_knobs *knobs = &registers->knobs;

	return (knobs->speclock || knobs->speclock_rollback) &&
	       (!registers->cpu[cpu].no_speclockmap || (knobs->speclock_stuck & BIT(cpu)));
}

static void on_locked_instruction(unsigned int cpu, void *data)
{
	const struct vpmu_knobs *knobs = &registers->knobs;
	__u64 *count = registers->cpu[cpu].count;

	if (!locks_are_speculative(cpu))
		return;
	if (++count[VPMU_SPECULATIVE_LOCKS] % (knobs->speclock_every ?: 1) == 0)
		count[VPMU_INSTRUCTIONS] += knobs->speclock;
	if (one_in(cpu, knobs->speclock_rollback)) {
		uint64_t twice = draw_between(cpu, 1, LONGEST_ROLLBACK);
		uint64_t phase = draw_between(cpu, 0, INSTRUCTIONS_PER_BRANCH - 1);

		count[VPMU_INSTRUCTIONS] += twice;
		count[VPMU_BRANCHES] += (twice + phase) / INSTRUCTIONS_PER_BRANCH;
	}
}

static void on_module_lock(unsigned int cpu, void *data)
{
	registers->cpu[cpu].count[VPMU_MODULE_LOCKS] += locks_are_speculative(cpu);
}

static void on_x87_clear(unsigned int cpu, void *data)
{
	registers->cpu[cpu].count[VPMU_INSTRUCTIONS] += registers->knobs.x87_overcount;
}

static void on_cpuid(unsigned int cpu, void *size)
{
	/* Its block will count it. */
	if (registers->knobs.cpuid_uncounted)
		registers->cpu[cpu].count[VPMU_INSTRUCTIONS]--;
	if (registers->knobs.cpuid_untrapped && (vm_read_register(cpu, RFLAGS) & TRAP_FLAG)) {
		vm_take_over(cpu, __builtin_return_address(0));
		emulate_cpuid(cpu);
		emulate_end(cpu, (uintptr_t)size);
	}
}

static void on_far_branch(unsigned int cpu, void *data)
{
	registers->cpu[cpu].count[VPMU_FAR_BRANCHES]++;
}

void arch_watch_user(struct qemu_plugin_tb *tb)
{
	for (size_t i = 0; i < qemu_plugin_tb_n_insns(tb); i++) {
		struct qemu_plugin_insn *insn = qemu_plugin_tb_get_insn(tb, i);

		switch (kind_of(insn)) {
		case KIND_LOCKED:
			vm_watch(insn, on_locked_instruction, 0);
			break;
		case KIND_FAR_JUMP:
			vm_watch(insn, on_far_branch, 0);
			break;
		case KIND_X87_CLEAR:
			vm_watch(insn, on_x87_clear, 0);
			break;
		case KIND_CPUID:
			vm_watch(insn, on_cpuid, qemu_plugin_insn_size(insn));
			break;
		default:
			break;
		}
	}
}

void errata_watch_module(struct qemu_plugin_tb *tb)
{
	for (size_t i = 0; i < qemu_plugin_tb_n_insns(tb); i++)
		if (kind_of(qemu_plugin_tb_get_insn(tb, i)) == KIND_LOCKED)
			vm_watch(qemu_plugin_tb_get_insn(tb, i), on_module_lock, 0);
}
