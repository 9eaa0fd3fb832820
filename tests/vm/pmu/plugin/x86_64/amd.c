// SPDX-License-Identifier: GPL-2.0
/* The MSRs of Zen's six core counters, for Linux's own driver. QEMU ignores writes to them. */
#include "x86.h"

#define COUNTERS 6
/* Each counter has two: its control, and its value. */
#define FIRST_MSR 0xc0010200
#define COUNTER_MASK (BIT(48) - 1)
#define CONTROL_EVENT 0xf0000ffff
#define CONTROL_USER BIT(16)
#define CONTROL_KERNEL BIT(17)
#define CONTROL_INTERRUPT BIT(20)
#define CONTROL_ENABLE BIT(22)
#define LEAF_EXTENDED_FEATURES 0x80000001
#define FEATURE_PERFCTR_CORE BIT(23)
/* Of rdmsr, rdpmc and cpuid. */
#define INSTRUCTION_SIZE 2

/* The last stands for any other number. A cycle is an instruction. */
static const struct event {
	uint64_t number;
	enum vpmu_event user, kernel;
	uint32_t dead_if;
} events[] = {
	{ 0xc0, VPMU_INSTRUCTIONS, VPMU_KERNEL_INSTRUCTIONS, 0 },
	{ 0x76, VPMU_INSTRUCTIONS, VPMU_KERNEL_INSTRUCTIONS, 0 },
	{ 0xd1, VPMU_BRANCHES, VPMU_KERNEL_BRANCHES, VPMU_DEAD_BRANCHES },
	{ 0xc6, VPMU_FAR_BRANCHES, VPMU_NOTHING, VPMU_DEAD_FAR_BRANCHES },
	{ 0x2c, VPMU_INTERRUPTS, VPMU_NOTHING, VPMU_DEAD_INTERRUPTS },
	{ 0x0825, VPMU_SPECULATIVE_LOCKS, VPMU_MODULE_LOCKS, 0 },
	{ 0, VPMU_NOTHING, VPMU_NOTHING, 0 },
};

static uint64_t controls[VPMU_MAX_CPUS][COUNTERS];

static void write_control(unsigned int cpu, unsigned int index, uint64_t control)
{
	const struct event *event = events;

	while (event->number && (event->number != (control & CONTROL_EVENT) ||
				 (event->dead_if & registers->knobs.dead_events)))
		event++;
	controls[cpu][index] = control;
	counter_set_up(
		cpu, index,
		(struct counter_setup){
			.on = control & CONTROL_ENABLE,
			.interrupts = control & CONTROL_INTERRUPT,
			.user_event = control & CONTROL_USER ? event->user : VPMU_NOTHING,
			.kernel_event = control & CONTROL_KERNEL ? event->kernel : VPMU_NOTHING,
			.mask = COUNTER_MASK,
		});
}

static void on_wrmsr(unsigned int cpu, void *data)
{
	uint32_t msr = vm_read_register(cpu, RCX) - FIRST_MSR;
	uint64_t value;

	if (msr >= 2 * COUNTERS)
		return;
	value = vm_read_register(cpu, RDX) << 32 | (uint32_t)vm_read_register(cpu, RAX);
	registers->cpu[cpu].tally[VPMU_TALLY_ACCESSES]++;
	if (msr % 2)
		counter_write(cpu, msr / 2, value & COUNTER_MASK);
	else
		write_control(cpu, msr / 2, value);
}

static void __attribute__((noreturn)) answer(unsigned int cpu, uint64_t value, void *return_address)
{
	registers->cpu[cpu].tally[VPMU_TALLY_ACCESSES]++;
	vm_take_over(cpu, return_address);
	vm_write_register(cpu, RAX, (uint32_t)value);
	vm_write_register(cpu, RDX, value >> 32);
	emulate_end(cpu, INSTRUCTION_SIZE);
}

static void on_rdmsr(unsigned int cpu, void *data)
{
	uint32_t msr = vm_read_register(cpu, RCX) - FIRST_MSR;

	if (msr < 2 * COUNTERS)
		answer(cpu, msr % 2 ? counter_read(cpu, msr / 2) : controls[cpu][msr / 2],
		       __builtin_return_address(0));
}

static void on_rdpmc(unsigned int cpu, void *data)
{
	uint32_t index = vm_read_register(cpu, RCX);

	if (index < COUNTERS)
		answer(cpu, counter_read(cpu, index), __builtin_return_address(0));
}

/* QEMU refuses to offer a feature that it does not have. */
static void on_cpuid(unsigned int cpu, void *data)
{
	if ((uint32_t)vm_read_register(cpu, RAX) != LEAF_EXTENDED_FEATURES)
		return;
	vm_take_over(cpu, __builtin_return_address(0));
	emulate_cpuid(cpu);
	vm_write_register(cpu, RCX, vm_read_register(cpu, RCX) | FEATURE_PERFCTR_CORE);
	emulate_end(cpu, INSTRUCTION_SIZE);
}

void arch_serve_registers(struct qemu_plugin_tb *tb)
{
	static const qemu_exec_fn callbacks[KINDS] = {
		[KIND_WRMSR] = on_wrmsr,
		[KIND_RDMSR] = on_rdmsr,
		[KIND_RDPMC] = on_rdpmc,
		[KIND_CPUID] = on_cpuid,
	};

	for (size_t i = 0; i < qemu_plugin_tb_n_insns(tb); i++) {
		struct qemu_plugin_insn *insn = qemu_plugin_tb_get_insn(tb, i);
		qemu_exec_fn callback = callbacks[kind_of(insn)];

		if (callback)
			vm_watch(insn, callback, 0);
	}
}
