// SPDX-License-Identifier: GPL-2.0
/* A lock-free list of tickets gives one out twice after a stale compare-and-swap: SIGABRT. */
#include <assert.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>

static atomic_int first, after[5] = { 1, 2, 3, 4 };
static atomic_bool is_out[5];

static __attribute__((noinline)) int take(void)
{
	int ticket = first, next;

	for (bool taken = false; !taken;) {
		next = after[ticket];
		taken = atomic_compare_exchange_strong(&first, &ticket, next);
	}
	if (atomic_exchange(&is_out[ticket], true))
		assert(!"a ticket is out twice");
	return ticket;
}

static __attribute__((noinline)) void give_back(int ticket)
{
	int head = first;

	is_out[ticket] = false;
	do {
		after[ticket] = head;
	} while (!atomic_compare_exchange_strong(&first, &head, ticket));
}

static void *borrow_two(void *unused)
{
	int one = take(), other = take();

	give_back(one);
	give_back(other);
	return unused;
}

int main(void)
{
	pthread_t threads[2];

	for (int i = 0; i < 2; i++)
		pthread_create(&threads[i], NULL, borrow_two, NULL);
	for (int i = 0; i < 2; i++)
		pthread_join(threads[i], NULL);
	return 0;
}
