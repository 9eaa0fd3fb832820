// SPDX-License-Identifier: GPL-2.0
/*
 * Counts the instructions and branches that retire: exactly, in user mode.
 *
 * QEMU says when an instruction starts, never that it finished. So a block is
 * counted when it is known where user mode goes on: at the start of the next
 * block, or from what the CPU saved on its way into the kernel. The kernel has
 * had no chance to change that, so signals, debuggers and emulation cannot
 * confuse the count.
 *
 * The counts run whether or not a counter is on. As on hardware, then, a
 * program is no slower for being counted.
 */
#include "pmu.h"

/* How a block of the kernel ends. */
#define KERNEL_BRANCH BIT(16)
#define KERNEL_IDLE BIT(17)

struct progress progress[VPMU_MAX_CPUS];

/* How much of the block retired, given that user mode goes on at the offset @next. */
inline unsigned int retired_before(const struct progress *at, uint16_t next, bool faulted)
{
	const struct block *block = at->block;

	/* A fault, or QEMU starting an instruction again for reasons of its own. */
	if (unlikely(!at->reached_last))
		return block_index(block, next);
	if (next != block->last_offset)
		return block->length;
	/* Only a jump can finish and be next as well. A rep has further to go. */
	return block->length - (faulted || !block->ends_in_jump);
}

/* The CPU has entered the kernel, after this many instructions of its block. */
void retire_at_entry(unsigned int cpu, unsigned int instructions)
{
	registers->cpu[cpu].count[VPMU_INSTRUCTIONS] += instructions;
	progress[cpu].block = NULL;
	overflow_look(cpu, 0, 0);
}

/* A CPU that starts or wakes runs code at low addresses, which has been taken for a program's. */
void retire_on_kernel_exit(unsigned int cpu, void *data)
{
	progress[cpu].block = NULL;
}

static void on_block(unsigned int cpu, void *data)
{
	struct progress *at = &progress[cpu];
	const struct block *block = data;

	if (unlikely(!at->block))
		arch_return_to_user(cpu);
	else
		registers->cpu[cpu].count[VPMU_INSTRUCTIONS] +=
			retired_before(at, block->offset[0], false);
	at->block = block;
	at->reached_last = false;
}

/* A counted branch touches no memory, so one that has started will retire. */
static void on_last_instruction(unsigned int cpu, void *data)
{
	struct vpmu_cpu *pmu = &registers->cpu[cpu];
	const struct block *block = data;
	unsigned int uncounted = block->length - 1;

	progress[cpu].reached_last = true;
	pmu->count[VPMU_BRANCHES] += block->branches;
	if (unlikely(pmu->count[VPMU_INSTRUCTIONS] + uncounted >= pmu->look_at_instructions ||
		     pmu->count[VPMU_BRANCHES] >= pmu->look_at_branches))
		overflow_look(cpu, uncounted, time_of(block->length, block->branches));
}

/* @data is the block's length, with KERNEL_BRANCH and KERNEL_IDLE. */
static void on_kernel_block(unsigned int cpu, void *data)
{
	struct vpmu_cpu *pmu = &registers->cpu[cpu];
	uintptr_t shape = (uintptr_t)data;
	uint16_t length = shape;
	bool has_branch = shape & KERNEL_BRANCH;

	pmu->count[VPMU_KERNEL_INSTRUCTIONS] += length;
	pmu->count[VPMU_KERNEL_BRANCHES] += has_branch;
	if (unlikely(pmu->delay))
		overflow_pass_time(cpu,
				   shape & KERNEL_IDLE ? UINT64_MAX : time_of(length, has_branch));
}

void retire_watch_kernel(struct qemu_plugin_tb *tb)
{
	const struct qemu_plugin_insn *last = last_instruction(tb);
	uintptr_t shape = qemu_plugin_tb_n_insns(tb) | (arch_is_idle(last) ? KERNEL_IDLE : 0) |
			  (arch_is_counted_branch(last) ? KERNEL_BRANCH : 0);

	qemu_plugin_register_vcpu_tb_exec_cb(tb, on_kernel_block, QEMU_PLUGIN_CB_NO_REGS,
					     (void *)shape);
}

void retire_watch_user(struct qemu_plugin_tb *tb)
{
	struct block *block = block_describe(tb);

	qemu_plugin_register_vcpu_tb_exec_cb(tb, on_block, QEMU_PLUGIN_CB_NO_REGS, block);
	qemu_plugin_register_vcpu_insn_exec_cb(last_instruction(tb), on_last_instruction,
					       QEMU_PLUGIN_CB_NO_REGS, block);
}
