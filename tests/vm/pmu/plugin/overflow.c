// SPDX-License-Identifier: GPL-2.0
/*
 * From an overflow to its interrupt, which may be late or never come.
 *
 * Skid is a delay in time. The interrupt is on its way whatever the CPU does next, so the kernel's
 * instructions use the delay up too, and stopping the counter does not call it back.
 */
#include "pmu.h"

#define TAIL_ODDS 100
#define FAR_TAIL_ODDS 10000

static bool dropped_last[VPMU_MAX_CPUS];

static unsigned int counters_on(const struct vpmu_cpu *pmu)
{
	unsigned int on = 0;

	for (int i = 0; i < VPMU_COUNTERS; i++)
		on += pmu->counter[i].on;
	return on;
}

static bool is_dropped(unsigned int cpu)
{
	const struct vpmu_knobs *knobs = &registers->knobs;

	dropped_last[cpu] = !dropped_last[cpu] &&
			    counters_on(&registers->cpu[cpu]) >= knobs->drop_counters &&
			    one_in(cpu, knobs->drop);
	return dropped_last[cpu];
}

/* In branches. */
static uint64_t draw_delay(unsigned int cpu)
{
	const struct vpmu_knobs *knobs = &registers->knobs;

	if (knobs->delay_far_tail && one_in(cpu, FAR_TAIL_ODDS))
		return draw_between(cpu, knobs->delay_tail, knobs->delay_far_tail);
	if (knobs->delay_tail && one_in(cpu, TAIL_ODDS))
		return draw_between(cpu, knobs->delay_most, knobs->delay_tail);
	return draw_between(cpu, knobs->delay_least, knobs->delay_most);
}

void overflow_interrupt_in(unsigned int cpu, uint64_t branches)
{
	uint64_t delay = branches * INSTRUCTIONS_PER_BRANCH;
	struct vpmu_cpu *pmu = &registers->cpu[cpu];

	if (!delay)
		arch_interrupt(cpu);
	else if (!pmu->delay || delay < pmu->delay)
		pmu->delay = delay;
	pmu->look_at_instructions = 0;
}

void overflow_begin(unsigned int cpu)
{
	if (!is_dropped(cpu))
		overflow_interrupt_in(cpu, draw_delay(cpu));
}

/* QEMU delivers the interrupt when the current block ends. */
void overflow_pass_time(unsigned int cpu, uint64_t elapsed)
{
	struct vpmu_cpu *pmu = &registers->cpu[cpu];

	if (!pmu->delay)
		return;
	pmu->delay -= elapsed < pmu->delay ? elapsed : pmu->delay;
	if (!pmu->delay)
		arch_interrupt(cpu);
}

/*
 * In user mode or on the way out of it. @uncounted instructions of the current block have retired,
 * and that block takes the time @elapsed.
 */
void overflow_look(unsigned int cpu, unsigned int uncounted, unsigned int elapsed)
{
	struct vpmu_cpu *pmu = &registers->cpu[cpu];

	overflow_pass_time(cpu, elapsed);
	pmu->look_at_instructions = chance_strike(cpu);
	pmu->look_at_branches = VPMU_NEVER;
	for (int i = 0; i < VPMU_COUNTERS; i++) {
		struct vpmu_counter *counter = &pmu->counter[i];
		bool of_instructions = counter->event == VPMU_INSTRUCTIONS;
		__u64 *look_at =
			of_instructions ? &pmu->look_at_instructions : &pmu->look_at_branches;

		if (!counter->on || counter->alarm == VPMU_NEVER)
			continue;
		if (source_of(pmu, counter) + (of_instructions ? uncounted : 0) >= counter->alarm) {
			counter->alarm = VPMU_NEVER;
			overflow_begin(cpu);
		} else if (of_instructions || counter->event == VPMU_BRANCHES) {
			uint64_t due = counter->alarm - pmu->count[counter->kernel_event];

			*look_at = due < *look_at ? due : *look_at;
		}
	}
	if (pmu->delay)
		pmu->look_at_instructions = 0;
}
