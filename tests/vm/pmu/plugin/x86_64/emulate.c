// SPDX-License-Identifier: GPL-2.0
/* Instructions that the plugin carries out in QEMU's place, as a hypervisor would. */
#include "x86.h"

#define RESUME_FLAG BIT(16)
#define MARK 0x7c3a9e51d04b86f2

/* QEMU's CPUX86State, which begins with rax. */
static void *state_of(unsigned int cpu)
{
	static size_t offset;

	if (!offset) {
		uint64_t rax = vm_read_register(cpu, RAX);

		vm_write_register(cpu, RAX, MARK);
		offset = vm_find_in_cpu(cpu, MARK);
		vm_write_register(cpu, RAX, rax);
	}
	return vm_cpu(cpu) + offset;
}

void emulate_cpuid(unsigned int cpu)
{
	void (*cpuid)(void *state, uint32_t leaf, uint32_t subleaf, uint32_t *eax, uint32_t *ebx,
		      uint32_t *ecx, uint32_t *edx) = vm_function("cpu_x86_cpuid");
	uint32_t value[RDX + 1];

	cpuid(state_of(cpu), vm_read_register(cpu, RAX), vm_read_register(cpu, RCX), &value[RAX],
	      &value[RBX], &value[RCX], &value[RDX]);
	for (int number = RAX; number <= RDX; number++)
		vm_write_register(cpu, number, value[number]);
}

/* Goes on behind an instruction of this size, with no single-step trap. */
void emulate_end(unsigned int cpu, size_t size)
{
	vm_write_register(cpu, RIP, vm_read_register(cpu, RIP) + size);
	vm_write_register(cpu, RFLAGS, vm_read_register(cpu, RFLAGS) & ~RESUME_FLAG);
	vm_resume(cpu);
}
