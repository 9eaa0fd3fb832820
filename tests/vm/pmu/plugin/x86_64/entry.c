// SPDX-License-Identifier: GPL-2.0
/*
 * The ways into the kernel and back, and what they do to the counts.
 *
 * x86 credits a change of privilege to the level at which it ends. So user mode is charged one
 * instruction and one far branch for each return to it, and nothing for a syscall or an int3.
 * For a system call the two cancel; an interrupt or a fault leaves one instruction too many.
 */
#include <err.h>
#include <stdlib.h>

#include "x86.h"

#define EXCEPTIONS 32
#define VECTOR_DEBUG 1
#define VECTOR_NMI 2
#define VECTOR_PAGE_FAULT 14
#define VECTOR_INT80 0x80
/* #DF, #TS, #NP, #SS, #GP, #PF, #AC, #CP */
#define WITH_ERROR_CODE                                                                            \
	(BIT(8) | BIT(10) | BIT(11) | BIT(12) | BIT(13) | BIT(14) | BIT(17) | BIT(21))
/* Those, and #DE, #BR, #UD, #NM, #MF, #XM */
#define FAULTS (WITH_ERROR_CODE | BIT(0) | BIT(5) | BIT(6) | BIT(7) | BIT(16) | BIT(19))
/* #BP and #OF, which instructions raise as they complete */
#define RETIRING (BIT(3) | BIT(4))
#define PAGE_FAULT_ON_FETCH BIT(4)
#define USER_PRIVILEGE 3
#define LOWEST_MODULE_ADDRESS 0xffffffffa0000000

struct interrupt_frame {
	uint64_t error_code;
	uint64_t rip;
	uint64_t cs;
	uint64_t rflags;
	uint64_t rsp;
	uint64_t ss;
};

static struct __attribute__((aligned(128))) nmi_state {
	bool raised; /* by the PMU, and not taken yet */
	bool counted_entry; /* it has cut into a way into the kernel, and has counted that */
} nmis[VPMU_MAX_CPUS];

void arch_interrupt(unsigned int cpu)
{
	registers->cpu[cpu].tally[VPMU_TALLY_INTERRUPTS]++;
	nmis[cpu].raised = true;
	vm_raise_nmi(cpu);
}

void arch_return_to_user(unsigned int cpu)
{
	__u64 *count = registers->cpu[cpu].count;

	if (registers->knobs.overcount_on_entry)
		return;
	count[VPMU_INSTRUCTIONS] += registers->knobs.overcount;
	count[VPMU_FAR_BRANCHES]++;
}

/* Returns VPMU_ENTRIES if @address is not a way into the kernel. */
static unsigned int entry_at(uint64_t address)
{
	unsigned int entry = 0;

	while (entry < VPMU_ENTRIES && registers->entry[entry] != address)
		entry++;
	return entry;
}

static bool is_exception(unsigned int vector, uint32_t set)
{
	return vector < EXCEPTIONS && (set & BIT(vector));
}

static bool is_instruction(unsigned int entry)
{
	return entry >= VPMU_VECTORS || entry == VECTOR_INT80 || is_exception(entry, RETIRING);
}

static bool is_interrupt(unsigned int entry)
{
	return entry == VECTOR_NMI || (entry >= EXCEPTIONS && !is_instruction(entry));
}

static struct interrupt_frame read_frame(unsigned int cpu, unsigned int vector, uint64_t rsp)
{
	size_t absent = is_exception(vector, WITH_ERROR_CODE) ? 0 : sizeof(uint64_t);
	struct interrupt_frame frame = { 0 };

	if (!vm_access(cpu, rsp, (char *)&frame + absent, sizeof(frame) - absent, false))
		errx(EXIT_FAILURE, "the PMU cannot read the interrupt frame at %#lx", rsp);
	return frame;
}

/*
 * Finds the way by which user mode was left, which is not @entry if this one, an NMI say, came
 * before the first instruction of another. Returns VPMU_ENTRIES for an interrupt of kernel code.
 */
static unsigned int entry_from_user(unsigned int cpu, unsigned int entry,
				    struct interrupt_frame *frame)
{
	if (entry < VPMU_VECTORS)
		frame->rsp = vm_read_register(cpu, RSP);
	while (entry < VPMU_VECTORS) {
		*frame = read_frame(cpu, entry, frame->rsp);
		if ((frame->cs & USER_PRIVILEGE) == USER_PRIVILEGE)
			break;
		entry = entry_at(frame->rip);
	}
	return entry;
}

static unsigned int retired_at_entry(const struct progress *at, unsigned int entry,
				     const struct interrupt_frame *frame)
{
	/* A failed fetch is the fault of an instruction that has not started. */
	bool faulted = is_exception(entry, FAULTS) &&
		       !(entry == VECTOR_PAGE_FAULT && (frame->error_code & PAGE_FAULT_ON_FETCH));

	if (!at->block)
		return 0;
	return entry >= VPMU_VECTORS ? at->block->length :
				       retired_before(at, page_offset(frame->rip), faulted);
}

/* A rep ends its block, and each further lap is a block of its own. */
static bool is_inside_rep(const struct progress *at, unsigned int entry,
			  const struct interrupt_frame *frame)
{
	return at->block && at->block->ends_in_rep && at->reached_last && entry < VPMU_VECTORS &&
	       page_offset(frame->rip) == at->block->last_offset;
}

static void charge_entry(unsigned int cpu, unsigned int entry)
{
	const struct vpmu_knobs *knobs = &registers->knobs;
	__u64 *count = registers->cpu[cpu].count;

	if (is_interrupt(entry))
		count[VPMU_INTERRUPTS] +=
			one_in(cpu, knobs->interrupt_error) ? 2 * draw_between(cpu, 0, 1) : 1;
	if (!knobs->overcount_on_entry) {
		if (is_instruction(entry))
			count[VPMU_INSTRUCTIONS] -= knobs->overcount;
		return;
	}
	count[VPMU_FAR_BRANCHES]++;
	if (is_interrupt(entry) || entry == VECTOR_PAGE_FAULT ||
	    (knobs->exceptions && !is_instruction(entry)))
		count[VPMU_INSTRUCTIONS] += knobs->overcount;
}

static void on_kernel_entry(unsigned int cpu, void *data)
{
	unsigned int here = (const __u64 *)data - registers->entry, entry;
	const struct vpmu_knobs *knobs = &registers->knobs;
	struct vpmu_cpu *pmu = &registers->cpu[cpu];
	const struct progress *at = &progress[cpu];
	struct nmi_state *nmi = &nmis[cpu];
	bool counted = nmi->counted_entry;
	struct interrupt_frame frame = { 0 };

	if (here == VECTOR_NMI) {
		pmu->nmi_is_ours = nmi->raised;
		nmi->raised = false;
	}
	entry = entry_from_user(cpu, here, &frame);
	if (entry == VPMU_ENTRIES)
		return;
	nmi->counted_entry = entry != here;
	if (counted)
		return;

	/* It has returned to user mode, and left again before its first instruction. */
	if (!at->block)
		arch_return_to_user(cpu);
	charge_entry(cpu, entry);
	if (is_inside_rep(at, entry, &frame) && one_in(cpu, knobs->rep_undercount_odds ?: 1))
		pmu->count[VPMU_INSTRUCTIONS] -= knobs->rep_undercount;
	pmu->tally[VPMU_TALLY_TRAPS] += entry == VECTOR_DEBUG;
	retire_at_entry(cpu, retired_at_entry(at, entry, &frame));
}

/* An iret that is itself stepped traps where it returns to, just as FRED's return does. */
static void on_iret(unsigned int cpu, void *data)
{
	struct interrupt_frame frame;

	if (vm_read_register(cpu, RFLAGS) & TRAP_FLAG)
		return;
	frame = read_frame(cpu, VECTOR_DEBUG, vm_read_register(cpu, RSP));
	if (!(frame.ss & VPMU_SOFTWARE_EVENT) || !(frame.rflags & TRAP_FLAG))
		return;
	vm_take_over(cpu, __builtin_return_address(0));
	vm_write_register(cpu, RFLAGS, vm_read_register(cpu, RFLAGS) | TRAP_FLAG);
	vm_resume(cpu);
}

void arch_watch_kernel(struct qemu_plugin_tb *tb)
{
	uint64_t address = qemu_plugin_tb_vaddr(tb);
	unsigned int entry = entry_at(address);
	enum kind last = kind_of(last_instruction(tb));

	if (entry < VPMU_ENTRIES)
		qemu_plugin_register_vcpu_tb_exec_cb(tb, on_kernel_entry, QEMU_PLUGIN_CB_R_REGS,
						     &registers->entry[entry]);
	if (last == KIND_FAR_JUMP && registers->knobs.fred)
		vm_watch(last_instruction(tb), on_iret, 0);
	if (last == KIND_FAR_JUMP || last == KIND_SYSRET)
		vm_watch(last_instruction(tb), retire_on_kernel_exit, 0);
	if (address >= LOWEST_MODULE_ADDRESS)
		errata_watch_module(tb);
}
