// SPDX-License-Identifier: GPL-2.0
#include "base/random.h"
#include "race/order.h"

#define NR_WORDS 4096

struct times {
	uint32_t of[ORDERED_THREADS];
};

struct order {
	unsigned int count; /* of the times that are in use */
	struct times guessed[ORDERED_THREADS], certain[ORDERED_THREADS];
	uint64_t words[NR_WORDS]; /* a new one takes the place of an old one */
	struct times released[NR_WORDS];
};

struct order *order_new(void)
{
	return g_new0(struct order, 1);
}

static void merge(const struct order *order, struct times *into, const struct times *from)
{
	for (unsigned int i = 0; i < order->count; i++)
		into->of[i] = MAX(into->of[i], from->of[i]);
}

static void tick(struct order *order, unsigned int thread)
{
	order->certain[thread].of[thread] = ++order->guessed[thread].of[thread];
}

void order_wake(struct order *order, unsigned int waker, unsigned int thread)
{
	if (MAX(waker, thread) >= ORDERED_THREADS)
		return;
	merge(order, &order->guessed[thread], &order->guessed[waker]);
	tick(order, waker);
}

void order_join(struct order *order, unsigned int joiner, unsigned int thread)
{
	if (MAX(joiner, thread) >= ORDERED_THREADS)
		return;
	merge(order, &order->certain[joiner], &order->certain[thread]);
	order_wake(order, thread, joiner);
}

void order_create(struct order *order, unsigned int creator, unsigned int thread)
{
	if (thread >= ORDERED_THREADS)
		return;
	order->count = thread + 1;
	order_join(order, thread, creator);
	tick(order, thread);
}

void order_synchronise(struct order *order, unsigned int thread, uint64_t identity, bool writes)
{
	size_t index = random_mix(identity) % NR_WORDS;
	struct times *released = &order->released[index];

	if (thread >= ORDERED_THREADS)
		return;
	if (order->words[index] == identity)
		merge(order, &order->guessed[thread], released);
	if (!writes)
		return;
	order->words[index] = identity;
	memcpy(released, &order->guessed[thread], order->count * sizeof(*released->of));
	tick(order, thread);
}

uint32_t order_now(const struct order *order, unsigned int thread)
{
	return thread < ORDERED_THREADS ? order->guessed[thread].of[thread] : 0;
}

enum bond order_bond(const struct order *order, unsigned int earlier, uint32_t time,
		     unsigned int thread)
{
	if (MAX(earlier, thread) >= ORDERED_THREADS)
		return BOND_NONE;
	if (time <= order->certain[thread].of[earlier])
		return BOND_EVERY_RUN;
	return time <= order->guessed[thread].of[earlier] ? BOND_THIS_RUN : BOND_NONE;
}
