// SPDX-License-Identifier: GPL-2.0
#include "base/random.h"
#include "plan/forks.h"

/* In percent, by what has followed such a sight. */
#define ALWAYS 100
#define AT_TIMES 70
#define NEVER 10
#define UNKNOWN 70
#define UNKNOWN_AT_A_FORK 40

static size_t slot_of(const struct sight *sight, uint64_t store, uint64_t value)
{
	return random_mix(random_mix(sight->site + store) + value) % FORK_SLOTS;
}

/* Without the value, and without the store too. */
static size_t slot_of_store(const struct sight *sight)
{
	return slot_of(sight, sight->store, 1);
}

static size_t slot_of_site(const struct sight *sight)
{
	return slot_of(sight, 1, 1);
}

static uint32_t bit_of(const struct sight *sight)
{
	return 1U << sight->sequel % 32;
}

void forks_learn(struct forks *forks, const struct sight *sight)
{
	forks->sequels[slot_of(sight, sight->store, sight->value)] |= bit_of(sight);
	forks->sequels[slot_of_store(sight)] |= bit_of(sight);
	forks->sequels[slot_of_site(sight)] |= bit_of(sight);
}

unsigned int forks_percent(const struct forks *forks, const struct sight *sight,
			   const struct sight *known)
{
	uint32_t sequels = forks->sequels[slot_of(sight, sight->store, sight->value)] ?:
				   forks->sequels[slot_of_store(sight)];

	if (!sequels)
		return forks->sequels[slot_of_site(sight)] == bit_of(known) ? UNKNOWN :
									      UNKNOWN_AT_A_FORK;
	if (sequels == bit_of(sight))
		return ALWAYS;
	return sequels & bit_of(sight) ? AT_TIMES : NEVER;
}
