// SPDX-License-Identifier: GPL-2.0
#include "base/bitset.h"

#define WORD_BITS 64

bool bitset_has(const struct bitset *set, uint64_t number)
{
	return number / WORD_BITS < set->nr_words &&
	       (set->words[number / WORD_BITS] >> number % WORD_BITS & 1);
}

void bitset_put(struct bitset *set, unsigned int number, bool present)
{
	size_t index = number / WORD_BITS;

	if (bitset_has(set, number) == present)
		return;
	if (index >= set->nr_words) {
		size_t size = 2 * index + 1;

		set->words = g_renew(uint64_t, set->words, size);
		memset(set->words + set->nr_words, 0, (size - set->nr_words) * sizeof(*set->words));
		set->nr_words = size;
	}
	set->words[index] ^= 1ULL << number % WORD_BITS;
	set->count += present ? 1 : -1;
}

unsigned int bitset_next(const struct bitset *set, unsigned int number)
{
	uint64_t above = ~0ULL << (number + 1) % WORD_BITS;

	for (size_t i = (number + 1) / WORD_BITS; set->count && i < set->nr_words; i++) {
		if (set->words[i] & above)
			return i * WORD_BITS + __builtin_ctzll(set->words[i] & above);
		above = ~0ULL;
	}
	return 0;
}

unsigned int bitset_round(const struct bitset *set, unsigned int number)
{
	return bitset_next(set, number) ?: bitset_next(set, 0);
}

unsigned int bitset_at(const struct bitset *set, unsigned int index)
{
	for (size_t i = 0; i < set->nr_words; i++) {
		uint64_t word = set->words[i];
		unsigned int members = __builtin_popcountll(word);

		if (index < members) {
			while (index--)
				word &= word - 1;
			return i * WORD_BITS + __builtin_ctzll(word);
		}
		index -= members;
	}
	return 0;
}

void bitset_free(struct bitset *set)
{
	g_free(set->words);
	*set = (struct bitset){ 0 };
}
