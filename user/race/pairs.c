// SPDX-License-Identifier: GPL-2.0
#include "race/pairs.h"

void pairs_copy(struct pairs *to, const struct pairs *from)
{
	to->nr_spots = from->nr_spots;
	to->count = from->count;
	to->has_overflowed = from->has_overflowed;
	memcpy(to->spots, from->spots, from->nr_spots * sizeof(*from->spots));
	memcpy(to->at, from->at, from->count * sizeof(*from->at));
}

int pairs_add_spot(struct pairs *pairs, const struct race_spot *spot)
{
	for (unsigned int i = 0; i < pairs->nr_spots; i++) {
		const struct race_spot *known = &pairs->spots[i];

		if (known->pc == spot->pc && known->routine == spot->routine &&
		    !memcmp(known->code, spot->code, spot->behaviour.length))
			return (int)i;
	}
	if (pairs->nr_spots == MAX_SPOTS) {
		pairs->has_overflowed = true;
		return -1;
	}
	pairs->spots[pairs->nr_spots] = *spot;
	return (int)pairs->nr_spots++;
}

int pairs_find(const struct pairs *pairs, unsigned int one, unsigned int other)
{
	for (unsigned int i = 0; i < pairs->count; i++) {
		const struct side *sides = pairs->at[i].sides;

		if ((sides[0].spot == one && sides[1].spot == other) ||
		    (sides[0].spot == other && sides[1].spot == one))
			return (int)i;
	}
	return -1;
}

int pairs_add(struct pairs *pairs, const struct pair *pair)
{
	int index = pairs_find(pairs, pair->sides[0].spot, pair->sides[1].spot);

	if (index >= 0 && (pairs->at[index].is_loose || !pair->is_loose))
		return index;
	if (index < 0 && pairs->count == MAX_PAIRS) {
		pairs->has_overflowed = true;
		return -1;
	}
	index = index < 0 ? (int)pairs->count++ : index;
	pairs->at[index] = *pair;
	return index;
}

enum nature pairs_nature(const struct pairs *pairs, const struct pair *pair)
{
	return MIN(pairs->spots[pair->sides[0].spot].nature,
		   pairs->spots[pair->sides[1].spot].nature);
}
