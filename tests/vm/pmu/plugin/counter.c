// SPDX-License-Identifier: GPL-2.0
/* Counters as Linux's own drivers know them: registers that count up, and interrupt as they wrap. */
#include "pmu.h"

/* An overflow that is further off than this never comes. */
#define FAR_OFF BIT(60)

static struct counter {
	struct counter_setup setup;
	uint64_t value;
	uint64_t source; /* the counts behind it, when the value was right */
	bool has_wrapped;
} counters[VPMU_MAX_CPUS][VPMU_COUNTERS];

static struct counter *catch_up(unsigned int cpu, unsigned int index)
{
	struct vpmu_counter *view = &registers->cpu[cpu].counter[index];
	struct counter *counter = &counters[cpu][index];
	int64_t moved;
	bool wraps;

	if (!view->on)
		return counter;
	moved = (int64_t)(source_of(&registers->cpu[cpu], view) - counter->source);
	wraps = moved > 0 && (uint64_t)moved > counter->setup.mask - counter->value;
	counter->source += moved;
	counter->value = (counter->value + moved) & counter->setup.mask;
	counter->has_wrapped |= wraps;
	if (wraps && view->alarm != VPMU_NEVER) {
		view->alarm = VPMU_NEVER;
		overflow_begin(cpu);
	}
	return counter;
}

static void set_alarm(unsigned int cpu, unsigned int index)
{
	const struct vpmu_knobs *knobs = &registers->knobs;
	const struct counter *counter = &counters[cpu][index];
	uint64_t room = counter->setup.mask - counter->value;
	struct vpmu_cpu *pmu = &registers->cpu[cpu];

	pmu->counter[index].alarm = VPMU_NEVER;
	if (counter->setup.interrupts)
		pmu->counter[index].alarm = counter->source + (room < FAR_OFF ? room : FAR_OFF) +
					    1 + knobs->skid + draw_between(cpu, 0, knobs->jitter);
	pmu->look_at_instructions = 0;
}

void counter_set_up(unsigned int cpu, unsigned int index, struct counter_setup setup)
{
	struct vpmu_counter *view = &registers->cpu[cpu].counter[index];
	struct counter *counter = catch_up(cpu, index);

	counter->setup = setup;
	view->on = setup.on;
	view->event = setup.user_event;
	view->kernel_event = setup.kernel_event;
	counter->source = source_of(&registers->cpu[cpu], view);
	set_alarm(cpu, index);
}

uint64_t counter_read(unsigned int cpu, unsigned int index)
{
	return catch_up(cpu, index)->value;
}

/* @value must fit the counter. */
void counter_write(unsigned int cpu, unsigned int index, uint64_t value)
{
	catch_up(cpu, index)->value = value;
	set_alarm(cpu, index);
}

/* In user mode the alarm is ahead of the counts, which lack the current block. */
bool counter_has_wrapped(unsigned int cpu, unsigned int index)
{
	const struct vpmu_counter *view = &registers->cpu[cpu].counter[index];
	const struct counter *counter = catch_up(cpu, index);

	return counter->has_wrapped ||
	       (view->on && counter->setup.interrupts && view->alarm == VPMU_NEVER);
}

void counter_forget_wrap(unsigned int cpu, unsigned int index)
{
	catch_up(cpu, index)->has_wrapped = false;
	set_alarm(cpu, index);
}
