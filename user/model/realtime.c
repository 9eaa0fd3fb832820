// SPDX-License-Identifier: GPL-2.0
#include "base/monotonic.h"
#include "model/realtime.h"

void realtime_note_idle(struct realtime *realtime, uint64_t since, uint64_t most)
{
	uint64_t length = monotonic_nanoseconds() - since;

	realtime->idle += MIN(length, most);
}

struct countdown countdown_start(const struct realtime *realtime, uint64_t length, uint64_t real)
{
	return (struct countdown){ length, real, vtime_now(realtime->vtime), realtime->idle };
}

bool countdown_is_over(const struct countdown *countdown)
{
	return countdown->length && monotonic_nanoseconds() - countdown->real >= countdown->length;
}

void countdown_account(struct realtime *realtime, const struct countdown *countdown,
		       uint64_t *earliness)
{
	uint64_t had = MAX(vtime_now(realtime->vtime) - countdown->virtual,
			   realtime->idle - countdown->idle);

	*earliness += less(countdown->length, had);
	realtime->earliest = MAX(realtime->earliest, *earliness);
}
