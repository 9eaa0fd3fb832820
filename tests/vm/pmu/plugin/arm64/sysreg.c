// SPDX-License-Identifier: GPL-2.0
/*
 * The system registers that the plugin serves in QEMU's place: those of the PMU, and the one by
 * which a CPU interrupts itself.
 */
#include "arm64.h"

#define IS_MRS_OR_MSR(word) (((word)&0xffd00000) == 0xd5100000)
#define IS_MRS(word) ((word)&BIT(21))
#define SYSREG_OF(word) ((word) >> 5 & 0xffff)
#define OPERAND_OF(word) ((int)((word)&0x1f))
#define XZR 31
#define PC 32 /* gdb's number */

#define ICC_SGI1R SYSREG(3, 0, 12, 11, 5)
#define SGI_NUMBER_SHIFT 24
#define SGI_NUMBER (0xfULL << SGI_NUMBER_SHIFT)
/* On QEMU's virt board. */
#define GICR_ISPENDR0(cpu) (0x080b0200 + (cpu)*0x20000ULL)

static uint32_t held_sgis[VPMU_MAX_CPUS];

/* A held IPI and an overflow that are both on their way arrive together. */
void arch_interrupt(unsigned int cpu)
{
	if (held_sgis[cpu])
		vm_write_physical(GICR_ISPENDR0(cpu), &held_sgis[cpu], sizeof(held_sgis[cpu]));
	held_sgis[cpu] = 0;
	pmuv3_interrupt(cpu);
}

static uint64_t read_operand(unsigned int cpu, uint32_t word)
{
	return OPERAND_OF(word) == XZR ? 0 : vm_read_register(cpu, OPERAND_OF(word));
}

static void __attribute__((noreturn)) skip(unsigned int cpu, void *return_address)
{
	vm_take_over(cpu, return_address);
	vm_write_register(cpu, PC, vm_read_register(cpu, PC) + sizeof(uint32_t));
	vm_resume(cpu);
}

static void on_sgi(unsigned int cpu, void *word)
{
	uint64_t request = read_operand(cpu, (uintptr_t)word);

	if (!registers->knobs.ipi_delay || registers->state != VPMU_READY ||
	    (request & ~SGI_NUMBER) != BIT(cpu))
		return;
	held_sgis[cpu] |= BIT(request >> SGI_NUMBER_SHIFT);
	overflow_interrupt_in(cpu, draw_between(cpu, 0, registers->knobs.ipi_delay));
	skip(cpu, __builtin_return_address(0));
}

static void on_pmu_register(unsigned int cpu, void *data)
{
	uint32_t word = (uintptr_t)data;

	registers->cpu[cpu].tally[VPMU_TALLY_ACCESSES]++;
	if (!IS_MRS(word))
		pmuv3_write(cpu, SYSREG_OF(word), read_operand(cpu, word));
	else if (OPERAND_OF(word) != XZR)
		vm_write_register(cpu, OPERAND_OF(word), pmuv3_read(cpu, SYSREG_OF(word)));
	skip(cpu, __builtin_return_address(0));
}

void arch_serve_registers(struct qemu_plugin_tb *tb)
{
	for (size_t i = 0; i < qemu_plugin_tb_n_insns(tb); i++) {
		struct qemu_plugin_insn *insn = qemu_plugin_tb_get_insn(tb, i);
		uint32_t word = word_of(insn);

		if (IS_MRS_OR_MSR(word) && pmuv3_has(SYSREG_OF(word)))
			vm_watch(insn, on_pmu_register, word);
		else if (IS_MRS_OR_MSR(word) && SYSREG_OF(word) == ICC_SGI1R)
			vm_watch(insn, on_sgi, word);
	}
}
