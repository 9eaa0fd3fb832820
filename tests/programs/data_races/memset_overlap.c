// SPDX-License-Identifier: GPL-2.0
/*
 * One thread clears the head of a block on the heap, one byte too far, while the other copies the
 * rest. The twin's two ranges touch, at an odd offset, and do not overlap.
 */
#include "race.h"

#define SIZE 256

static char *block, *copy;
/* It is set at run time, so that both calls reach the library. */
static size_t head_size;

static void clear_head(void)
{
	memset(block, 0, head_size + !is_fixed); /* RACE */
}

static void copy_rest(void)
{
	memcpy(copy, block + head_size, SIZE - head_size); /* RACE */
}

int main(int argc, char **argv)
{
	configure(argc, argv);
	head_size = 101;
	block = calloc(1, SIZE);
	copy = calloc(1, SIZE);
	RUN(clear_head, copy_rest);
	keep(copy[0]);
	free(copy);
	free(block);
	return 0;
}
