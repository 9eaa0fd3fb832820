// SPDX-License-Identifier: GPL-2.0
/* Seeded random numbers, and the faults that strike at random times whatever the program does. */
#include <string.h>

#include "pmu.h"

/* Those faults have their chance once in this many instructions of user mode. */
#define INTERVAL 10000
/* A millisecond, at a nanosecond an instruction. */
#define FREEZE_LENGTH 1000000

static struct __attribute__((aligned(128))) chance {
	uint32_t seed;
	uint64_t draws;
	uint64_t next_at;
	int64_t freeze_left;
	__u64 frozen[VPMU_USER_EVENTS];
} chances[VPMU_MAX_CPUS];

/* SplitMix64 */
static uint64_t draw(unsigned int cpu)
{
	struct chance *chance = &chances[cpu];
	uint64_t bits;

	if (chance->seed != registers->knobs.seed) {
		chance->seed = registers->knobs.seed;
		chance->draws = 0;
	}
	bits = ((uint64_t)chance->seed << 32 | cpu) + ++chance->draws * 0x9e3779b97f4a7c15;
	bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
	bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
	return bits ^ bits >> 31;
}

uint64_t draw_between(unsigned int cpu, uint64_t least, uint64_t most)
{
	return most > least ? least + draw(cpu) % (most - least + 1) : least;
}

/* Never, if @odds is 0. */
bool one_in(unsigned int cpu, uint32_t odds)
{
	return odds && draw(cpu) % odds == 0;
}

static bool strikes(unsigned int cpu, uint32_t mean_distance)
{
	return mean_distance && draw(cpu) % mean_distance < INTERVAL;
}

/* Takes back what has been counted since the freeze began. The kernel never sees it. */
static void stay_frozen(struct chance *chance, __u64 *count)
{
	chance->freeze_left -=
		(int64_t)(count[VPMU_INSTRUCTIONS] - chance->frozen[VPMU_INSTRUCTIONS]);
	memcpy(count, chance->frozen, sizeof(chance->frozen));
}

/* Comes before each look at the alarms. Returns the count of instructions at which it is due again. */
uint64_t chance_strike(unsigned int cpu)
{
	const struct vpmu_knobs *knobs = &registers->knobs;
	struct chance *chance = &chances[cpu];
	__u64 *count = registers->cpu[cpu].count;

	if (chance->freeze_left > 0)
		stay_frozen(chance, count);
	if (count[VPMU_INSTRUCTIONS] < chance->next_at)
		return chance->next_at;

	if (strikes(cpu, knobs->watchdog))
		arch_interrupt(cpu);
	if (strikes(cpu, knobs->unseen_exits))
		count[VPMU_INSTRUCTIONS]++;
	if (strikes(cpu, knobs->freeze)) {
		chance->freeze_left = FREEZE_LENGTH;
		memcpy(chance->frozen, count, sizeof(chance->frozen));
	}
	chance->next_at = count[VPMU_INSTRUCTIONS] + INTERVAL;
	return chance->next_at;
}
