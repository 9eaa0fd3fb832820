// SPDX-License-Identifier: GPL-2.0
/* Exceptions from user mode, and what they do to the counts. */
#include <string.h>

#include "arm64.h"

#define ERET 0xd69f03e0
/* Four vectors for 64-bit user mode and four for 32-bit; the first of each is the synchronous one. */
#define FIRST_USER_VECTOR 0x400
#define VECTORS_END 0x800
#define VECTOR_SIZE 0x80
#define VECTORS_PER_MODE 4

/* ESR_EL1.EC */
#define CLASS_OF(syndrome) ((syndrome) >> 26 & 0x3f)
#define CLASS_SVC (BIT(0x11) | BIT(0x15))
#define CLASS_FETCH (BIT(0x20) | BIT(0x22))
#define CLASS_DEBUG (BIT(0x30) | BIT(0x32) | BIT(0x34))

/* Where they are in QEMU's CPU. */
static size_t elr_offset, esr_offset;

/* While the guest's module has its marks in them. */
void entry_find_registers(unsigned int cpu)
{
	elr_offset = vm_find_in_cpu(cpu, VPMU_MARK_ELR);
	esr_offset = vm_find_in_cpu(cpu, VPMU_MARK_ESR);
}

static uint64_t register_at(unsigned int cpu, size_t offset)
{
	uint64_t value;

	memcpy(&value, vm_cpu(cpu) + offset, sizeof(value));
	return value;
}

static void on_exception(unsigned int cpu, void *is_synchronous)
{
	uint64_t class = is_synchronous ? BIT(CLASS_OF(register_at(cpu, esr_offset))) : 0;
	uint16_t next = page_offset(register_at(cpu, elr_offset));
	const struct vpmu_knobs *knobs = &registers->knobs;
	struct vpmu_cpu *pmu = &registers->cpu[cpu];
	const struct progress *at = &progress[cpu];

	if (knobs->svc_uncounted && (class & CLASS_SVC))
		pmu->count[VPMU_INSTRUCTIONS]--;
	if (knobs->faults_counted && (class & ~(CLASS_SVC | CLASS_FETCH | CLASS_DEBUG)))
		pmu->count[VPMU_INSTRUCTIONS]++;
	if (one_in(cpu, knobs->phantom_branch)) {
		pmu->count[VPMU_INSTRUCTIONS]++;
		pmu->count[VPMU_BRANCHES]++;
	}
	pmu->tally[VPMU_TALLY_TRAPS] += !!(class & CLASS_DEBUG);
	retire_at_entry(cpu, at->block ? retired_before(at, next, false) : 0);
}

void arch_return_to_user(unsigned int cpu)
{
}

void arch_watch_user(struct qemu_plugin_tb *tb)
{
}

void arch_watch_kernel(struct qemu_plugin_tb *tb)
{
	uint64_t vector = qemu_plugin_tb_vaddr(tb) - registers->entry[VPMU_ENTRY_VECTOR_BASE];
	uintptr_t is_synchronous = vector / VECTOR_SIZE % VECTORS_PER_MODE == 0;

	if (vector >= FIRST_USER_VECTOR && vector < VECTORS_END && vector % VECTOR_SIZE == 0)
		qemu_plugin_register_vcpu_tb_exec_cb(tb, on_exception, QEMU_PLUGIN_CB_R_REGS,
						     (void *)is_synchronous);
	if (word_of(last_instruction(tb)) == ERET)
		vm_watch(last_instruction(tb), retire_on_kernel_exit, 0);
}
