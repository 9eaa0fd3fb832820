// SPDX-License-Identifier: GPL-2.0
/* As much of Arm's PMUv3 as Linux's driver uses, in place of QEMU's own. */
#include "arm64.h"

#define PMINTENSET SYSREG(3, 0, 9, 14, 1)
#define PMINTENCLR SYSREG(3, 0, 9, 14, 2)
#define PMCR SYSREG(3, 3, 9, 12, 0)
#define PMCNTENSET SYSREG(3, 3, 9, 12, 1)
#define PMCNTENCLR SYSREG(3, 3, 9, 12, 2)
#define PMOVSCLR SYSREG(3, 3, 9, 12, 3)
#define PMSWINC SYSREG(3, 3, 9, 12, 4)
#define PMCEID0 SYSREG(3, 3, 9, 12, 6)
#define PMCEID1 SYSREG(3, 3, 9, 12, 7)
#define PMCCNTR SYSREG(3, 3, 9, 13, 0)
#define PMEVCNTR0 SYSREG(3, 3, 14, 8, 0)
#define PMEVTYPER0 SYSREG(3, 3, 14, 12, 0)
#define PMCCFILTR SYSREG(3, 3, 14, 15, 7)

#define PMCR_ENABLE BIT(0)
#define PMCR_COUNTERS_SHIFT 11
#define TYPE_EVENT 0xffff
#define TYPE_NOT_USER BIT(30)
#define TYPE_NOT_KERNEL BIT(31)
#define INST_RETIRED 0x08
#define CPU_CYCLES 0x11
#define BR_RETIRED 0x21
#define EVENTS_PER_PMCEID 32

/* The cycle counter follows the others here, and is bit 31 in the registers. */
#define EVENT_COUNTERS 6
#define CYCLE_COUNTER EVENT_COUNTERS
#define BIT_OF(index) BIT((index) == CYCLE_COUNTER ? 31 : (index))
#define MASK_OF(index) ((index) == CYCLE_COUNTER ? UINT64_MAX : UINT32_MAX)

static struct pmuv3 {
	uint64_t control, counting, interrupting;
	uint64_t type[CYCLE_COUNTER + 1];
	bool has_arrived; /* an overflow's delay is over */
	bool line;
} pmus[VPMU_MAX_CPUS];

/* A cycle is an instruction. */
static void set_up(unsigned int cpu, unsigned int index)
{
	const struct pmuv3 *pmu = &pmus[cpu];
	uint64_t type = pmu->type[index];
	unsigned int event = index == CYCLE_COUNTER ? CPU_CYCLES : type & TYPE_EVENT;
	enum vpmu_event user = VPMU_NOTHING, kernel = VPMU_NOTHING;

	if (event == INST_RETIRED || event == CPU_CYCLES) {
		user = VPMU_INSTRUCTIONS;
		kernel = VPMU_KERNEL_INSTRUCTIONS;
	} else if (event == BR_RETIRED && !(registers->knobs.dead_events & VPMU_DEAD_BRANCHES)) {
		user = VPMU_BRANCHES;
		kernel = VPMU_KERNEL_BRANCHES;
	}
	counter_set_up(
		cpu, index,
		(struct counter_setup){
			.on = (pmu->control & PMCR_ENABLE) && (pmu->counting & BIT_OF(index)),
			.interrupts = pmu->interrupting & BIT_OF(index),
			.user_event = type & TYPE_NOT_USER ? VPMU_NOTHING : user,
			.kernel_event = type & TYPE_NOT_KERNEL ? VPMU_NOTHING : kernel,
			.mask = MASK_OF(index),
		});
}

static uint64_t overflows(unsigned int cpu)
{
	uint64_t bits = 0;

	for (int index = 0; index <= CYCLE_COUNTER; index++)
		if (counter_has_wrapped(cpu, index))
			bits |= BIT_OF(index);
	return bits;
}

/* The interrupt is a level, so one that the driver has cleared in the meantime is never taken. */
static void update_line(unsigned int cpu)
{
	struct pmuv3 *pmu = &pmus[cpu];
	bool line;

	if (pmu->has_arrived && !(overflows(cpu) & pmu->interrupting))
		pmu->has_arrived = false;
	line = pmu->has_arrived && (pmu->control & PMCR_ENABLE);
	if (line == pmu->line)
		return;
	pmu->line = line;
	registers->cpu[cpu].tally[VPMU_TALLY_INTERRUPTS] += line;
	vm_set_line(cpu, "pmu-interrupt", line);
}

void pmuv3_interrupt(unsigned int cpu)
{
	pmus[cpu].has_arrived = true;
	update_line(cpu);
}

/* Returns the counter that @sysreg is for, or -1 if it is not of the row that begins at @first. */
static int index_in(unsigned int sysreg, unsigned int first, unsigned int of_cycles)
{
	if (sysreg == of_cycles)
		return CYCLE_COUNTER;
	return sysreg - first < EVENT_COUNTERS ? (int)(sysreg - first) : -1;
}

bool pmuv3_has(unsigned int sysreg)
{
	return sysreg == PMINTENSET || sysreg == PMINTENCLR ||
	       (sysreg >= PMCR && sysreg <= PMSWINC) || sysreg == PMCEID0 || sysreg == PMCEID1 ||
	       index_in(sysreg, PMEVCNTR0, PMCCNTR) >= 0 ||
	       index_in(sysreg, PMEVTYPER0, PMCCFILTR) >= 0;
}

uint64_t pmuv3_read(unsigned int cpu, unsigned int sysreg)
{
	int counter = index_in(sysreg, PMEVCNTR0, PMCCNTR);
	int type = index_in(sysreg, PMEVTYPER0, PMCCFILTR);
	const struct pmuv3 *pmu = &pmus[cpu];

	switch (sysreg) {
	case PMCR:
		return pmu->control | EVENT_COUNTERS << PMCR_COUNTERS_SHIFT;
	case PMCNTENSET:
	case PMCNTENCLR:
		return pmu->counting;
	case PMINTENSET:
	case PMINTENCLR:
		return pmu->interrupting;
	case PMOVSCLR:
		return overflows(cpu);
	case PMCEID0:
		return BIT(INST_RETIRED) | BIT(CPU_CYCLES);
	case PMCEID1:
		return BIT(BR_RETIRED - EVENTS_PER_PMCEID);
	default:
		if (counter >= 0)
			return counter_read(cpu, counter);
		return type >= 0 ? pmu->type[type] : 0;
	}
}

/* Returns the bits of the counters that are to be set up again. */
static uint64_t store(unsigned int cpu, unsigned int sysreg, uint64_t value)
{
	int counter = index_in(sysreg, PMEVCNTR0, PMCCNTR);
	int type = index_in(sysreg, PMEVTYPER0, PMCCFILTR);
	struct pmuv3 *pmu = &pmus[cpu];

	switch (sysreg) {
	case PMCR:
		pmu->control = value & PMCR_ENABLE;
		return pmu->counting;
	case PMCNTENSET:
		pmu->counting |= value;
		return value;
	case PMCNTENCLR:
		pmu->counting &= ~value;
		return value;
	case PMINTENSET:
		pmu->interrupting |= value;
		return value;
	case PMINTENCLR:
		pmu->interrupting &= ~value;
		return value;
	case PMOVSCLR:
		for (int index = 0; index <= CYCLE_COUNTER; index++)
			if (value & BIT_OF(index))
				counter_forget_wrap(cpu, index);
		return 0;
	case PMSWINC:
		entry_find_registers(cpu);
		return 0;
	default:
		if (counter >= 0)
			counter_write(cpu, counter, value & MASK_OF(counter));
		if (type < 0)
			return 0;
		pmu->type[type] = value;
		return BIT_OF(type);
	}
}

void pmuv3_write(unsigned int cpu, unsigned int sysreg, uint64_t value)
{
	uint64_t changed = store(cpu, sysreg, value);

	for (int index = 0; index <= CYCLE_COUNTER; index++)
		if (changed & BIT_OF(index))
			set_up(cpu, index);
	update_line(cpu);
}
