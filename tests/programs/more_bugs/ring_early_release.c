// SPDX-License-Identifier: GPL-2.0
/*
 * The consumer of a lock-free ring gives a slot back before it has read it. It shows when the ring
 * is full and the producer fills that slot between the two steps, so a message is skipped: SIGABRT.
 */
#include <stdatomic.h>

#include "bugs/bug.h"

#define SLOTS 4
#define ATTEMPTS 6

static volatile unsigned int ring[SLOTS];
static atomic_uint head, tail;

/* Each message is its own number. A full ring takes none. */
static void try_to_send(void)
{
	unsigned int at = tail;

	if (at - head == SLOTS)
		return;
	ring[at % SLOTS] = at;
	tail = at + 1;
}

static void try_to_receive(void)
{
	unsigned int at = head, message;

	if (at == tail)
		return;
	if (!is_fixed)
		head = at + 1;
	message = ring[at % SLOTS];
	if (is_fixed)
		head = at + 1;
	assert(message == at);
}

static void produce(void)
{
	for (int i = 0; i < ATTEMPTS; i++)
		try_to_send();
}

static void consume(void)
{
	for (int i = 0; i < ATTEMPTS; i++)
		try_to_receive();
}

int main(int argc, char **argv)
{
	configure(argc, argv);
	try_to_send();
	RUN(produce, consume);
	return 0;
}
