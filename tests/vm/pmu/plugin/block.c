// SPDX-License-Identifier: GPL-2.0
#include <err.h>
#include <pthread.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "pmu.h"

static pthread_mutex_t known_lock = PTHREAD_MUTEX_INITIALIZER;
static void *known_blocks;

static size_t block_size(size_t length)
{
	return sizeof(struct block) + length * sizeof(uint16_t);
}

static int compare_blocks(const void *left, const void *right)
{
	const struct block *a = left, *b = right;

	return a->length != b->length ? a->length - b->length : memcmp(a, b, block_size(a->length));
}

/* QEMU does not say when it drops a translation. Sharing is what bounds the memory. */
static struct block *intern(struct block *block)
{
	struct block **node, *known;

	pthread_mutex_lock(&known_lock);
	node = tsearch(block, &known_blocks, compare_blocks);
	if (!node)
		err(EXIT_FAILURE, "tsearch");
	known = *node;
	pthread_mutex_unlock(&known_lock);

	if (known != block)
		free(block);
	return known;
}

struct block *block_describe(const struct qemu_plugin_tb *tb)
{
	size_t length = qemu_plugin_tb_n_insns(tb);
	struct block *block = calloc(1, block_size(length));

	if (!block)
		err(EXIT_FAILURE, "calloc");
	block->length = length;
	for (size_t i = 0; i < length; i++)
		block->offset[i] =
			page_offset(qemu_plugin_insn_vaddr(qemu_plugin_tb_get_insn(tb, i)));
	block->last_offset = block->offset[length - 1];
	block->branches = arch_is_counted_branch(last_instruction(tb));
	block->ends_in_jump = arch_is_jump(last_instruction(tb));
	block->ends_in_rep = arch_is_rep(last_instruction(tb));
	return intern(block);
}

unsigned int block_index(const struct block *block, uint16_t offset)
{
	for (unsigned int i = 0; i < block->length; i++)
		if (block->offset[i] == offset)
			return i;
	errx(EXIT_FAILURE, "the PMU lost count: the block at %#x was left midway for %#x",
	     block->offset[0], offset);
}
