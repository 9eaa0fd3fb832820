// SPDX-License-Identifier: GPL-2.0
/*
 * The top of a lock-free stack has no tag. It shows when one thread has read the top and its
 * successor, and the other then pops both and pushes the first back. The exchange succeeds and puts
 * a node that is in use on top, so it is handed out twice: SIGABRT.
 */
#include <stdatomic.h>

#include "bugs/bug.h"

#define NODES 4
#define INDEX_MASK 0xffu

/* Nodes are numbered from 1. The twin counts the changes of the top in its upper bits. */
static atomic_uint top;
static atomic_uint next[NODES + 1];
static atomic_bool is_taken[NODES + 1];

static bool replace_top(unsigned int seen, unsigned int node)
{
	unsigned int tag = is_fixed ? (seen | INDEX_MASK) + 1 : 0;

	return atomic_compare_exchange_strong(&top, &seen, tag | node);
}

static void push(unsigned int node)
{
	unsigned int seen;

	is_taken[node] = false;
	do {
		seen = top;
		next[node] = seen & INDEX_MASK;
	} while (!replace_top(seen, node));
}

static unsigned int pop(void)
{
	unsigned int seen, node, successor;
	bool was_taken;

	do {
		seen = top;
		node = seen & INDEX_MASK;
		assert(node);
		successor = next[node];
	} while (!replace_top(seen, successor));
	was_taken = atomic_exchange(&is_taken[node], true);
	assert(!was_taken);
	return node;
}

static void take_one(void)
{
	pop();
}

static void take_two_return_one(void)
{
	unsigned int first = pop();

	pop();
	push(first);
}

int main(int argc, char **argv)
{
	configure(argc, argv);
	for (unsigned int node = 1; node <= NODES; node++)
		push(node);
	RUN(take_one, take_two_return_one);
	pop();
	pop();
	return 0;
}
