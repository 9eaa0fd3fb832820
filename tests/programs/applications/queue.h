/* SPDX-License-Identifier: GPL-2.0 */
/* Producers hand nodes from the heap to one consumer, which prints the sum of their numbers. */
#ifndef APPLICATIONS_QUEUE_H
#define APPLICATIONS_QUEUE_H

#include <pthread.h>

#include "check.h"

#define PRODUCERS 3
#define NODES 100

struct node {
	struct node *next;
	long number;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t filled = PTHREAD_COND_INITIALIZER;
static struct node *head;

static void *produce(void *unused)
{
	for (long number = 1; number <= NODES; number++) {
		struct node *node = malloc(sizeof(*node));

		CHECK(node);
		node->number = number;
		pthread_mutex_lock(&lock);
		node->next = head;
		head = node;
		pthread_cond_signal(&filled);
		pthread_mutex_unlock(&lock);
	}
	return unused;
}

static long consume(void)
{
	struct node *node;
	long number;

	pthread_mutex_lock(&lock);
	while (!head)
		pthread_cond_wait(&filled, &lock);
	node = head;
	head = node->next;
	pthread_mutex_unlock(&lock);
	number = node->number;
	free(node);
	return number;
}

int main(void)
{
	pthread_t producers[PRODUCERS];
	long sum = 0;

	for (int i = 0; i < PRODUCERS; i++)
		CHECK(!pthread_create(&producers[i], NULL, produce, NULL));
	for (int i = 0; i < PRODUCERS * NODES; i++)
		sum += consume();
	for (int i = 0; i < PRODUCERS; i++)
		CHECK(!pthread_join(producers[i], NULL));
	printf("%ld\n", sum);
	return sum != PRODUCERS * NODES * (NODES + 1) / 2;
}

#endif
