/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Which of a run's accesses come before which, by vector clocks. Creating and joining a thread order
 * them in every run. Any atomic operation on a word is taken to order them in this one, which is only
 * a guess: it says which pairs to try first.
 */
#ifndef IBUDGET_RACE_ORDER_H
#define IBUDGET_RACE_ORDER_H

#include "base/util.h"

/* Nothing is known of the order of later threads. */
#define ORDERED_THREADS 256

enum bond {
	BOND_NONE,
	BOND_THIS_RUN,
	BOND_EVERY_RUN,
};

struct order;

/* g_free() frees it. */
struct order *order_new(void);
/* @creator is 0 for the first. */
void order_create(struct order *order, unsigned int creator, unsigned int thread);
void order_join(struct order *order, unsigned int joiner, unsigned int thread);
void order_wake(struct order *order, unsigned int waker, unsigned int thread);
/* An atomic operation on the word at @identity. */
void order_synchronise(struct order *order, unsigned int thread, uint64_t identity, bool writes);
uint32_t order_now(const struct order *order, unsigned int thread);
/* Between what @earlier did at @time, and what @thread does now. */
enum bond order_bond(const struct order *order, unsigned int earlier, uint32_t time,
		     unsigned int thread);

#endif
