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

static uint64_t bits_of(const struct sight *sight)
{
	return 1ULL << sight->sequel % 64 | 1ULL << (sight->sequel >> 6) % 64 |
	       1ULL << (sight->sequel >> 12) % 64;
}

void forks_learn(struct forks *forks, const struct sight *sight)
{
	forks->sequels[slot_of(sight, sight->store, sight->value)] |= bits_of(sight);
	forks->sequels[slot_of_store(sight)] |= bits_of(sight);
	forks->sequels[slot_of_site(sight)] |= bits_of(sight);
}

unsigned int forks_percent(const struct forks *forks, const struct sight *sight)
{
	uint64_t sequels = forks->sequels[slot_of(sight, sight->store, sight->value)] ?:
				   forks->sequels[slot_of_store(sight)];

	if (!sequels)
		return forks->sequels[slot_of_site(sight)] == bits_of(sight) ? UNKNOWN :
									       UNKNOWN_AT_A_FORK;
	if (sequels == bits_of(sight))
		return ALWAYS;
	return bits_of(sight) & ~sequels ? NEVER : AT_TIMES;
}
