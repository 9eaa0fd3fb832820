/* SPDX-License-Identifier: GPL-2.0 */
/* A set of small positive numbers, in order. 0 stands for none. */
#ifndef IBUDGET_BASE_BITSET_H
#define IBUDGET_BASE_BITSET_H

#include "base/util.h"

/* Start with it zeroed. */
struct bitset {
	uint64_t *words;
	size_t nr_words;
	unsigned int count;
};

bool bitset_has(const struct bitset *set, uint64_t number);
void bitset_put(struct bitset *set, unsigned int number, bool present);
/* The least member above @number. */
unsigned int bitset_next(const struct bitset *set, unsigned int number);
/* The same, but behind the greatest comes the least. */
unsigned int bitset_round(const struct bitset *set, unsigned int number);
/* The member that has @index smaller ones. */
unsigned int bitset_at(const struct bitset *set, unsigned int index);
void bitset_free(struct bitset *set);

/* NOLINTBEGIN(bugprone-macro-parentheses): @number is declared here */
#define bitset_for_each(number, set)                                                               \
	for (unsigned int number = 0; (number = bitset_next(set, number));)
/* NOLINTEND(bugprone-macro-parentheses) */

#endif
