// SPDX-License-Identifier: GPL-2.0
/*
 * Producers of a lock-free queue swap the tail, link the old tail and then post a semaphore, and
 * the consumer takes a post to mean that the head has a successor. It shows when the first producer
 * has swapped but not linked, the second posts, and the consumer follows the link: SIGSEGV.
 */
#include <sched.h>
#include <semaphore.h>
#include <stdatomic.h>

#include "bugs/bug.h"

struct node {
	struct node *_Atomic next;
	int value;
};

static struct node stub, nodes[2] = { { .value = 1 }, { .value = 2 } };
static struct node *_Atomic tail = &stub;
static sem_t items;
static int sum;

static void enqueue(struct node *node)
{
	struct node *previous = atomic_exchange(&tail, node);

	previous->next = node;
	sem_post(&items);
}

static void produce_first(void)
{
	enqueue(&nodes[0]);
}

static void produce_second(void)
{
	enqueue(&nodes[1]);
}

static void consume(void)
{
	struct node *head = &stub;

	for (int i = 0; i < 2; i++) {
		while (sem_wait(&items))
			;
		while (is_fixed && !head->next)
			sched_yield();
		head = head->next;
		sum += head->value;
	}
}

int main(int argc, char **argv)
{
	configure(argc, argv);
	sem_init(&items, 0, 0);
	RUN(produce_first, produce_second, consume);
	assert(sum == 3);
	return 0;
}
