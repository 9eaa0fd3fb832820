/* SPDX-License-Identifier: GPL-2.0 */
#ifndef VPMU_BLOCK_H
#define VPMU_BLOCK_H

#include "../../qemu/qemu.h"

/*
 * The shape of a run of instructions that QEMU translated together. QEMU reuses
 * a translation wherever its page is mapped, so an instruction is known only by
 * its offset in the page.
 */
struct block {
	uint16_t length;
	uint16_t last_offset;
	uint16_t branches; /* 0 or 1, since a branch ends its block */
	uint16_t ends_in_jump;
	uint16_t ends_in_rep;
	uint16_t offset[];
};

static inline uint16_t page_offset(uint64_t address)
{
	return address & 0xfff;
}

static inline struct qemu_plugin_insn *last_instruction(const struct qemu_plugin_tb *tb)
{
	return qemu_plugin_tb_get_insn(tb, qemu_plugin_tb_n_insns(tb) - 1);
}

/* The result lives for ever, and is shared by all blocks of that shape. */
struct block *block_describe(const struct qemu_plugin_tb *tb);

/* How many of the block's instructions come before the one at @offset. */
unsigned int block_index(const struct block *block, uint16_t offset);

#endif
