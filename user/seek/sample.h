/* SPDX-License-Identifier: GPL-2.0 */
/* All that a lap of a spin depends on: a thread's general registers, and the cells of a state. */
#ifndef IBUDGET_SEEK_SAMPLE_H
#define IBUDGET_SEEK_SAMPLE_H

#include "format/state.h"
#include "proc/tree.h"

struct sample {
	__u64 regs[IBUDGET_NR_REGS];
	uint64_t cells[MAX_STATE_CELLS]; /* one that cannot be read is 0 */
};

struct sample sample_take(const struct thread *thread, const struct state *state);
/* The hash of a line with that state. It has no register whose bit is in @left_out. */
uint32_t sample_hash(const struct sample *sample, const struct state *state, uint32_t left_out);
/* Has @sample change once more as it has from @before to @after. */
void sample_extend(struct sample *sample, const struct state *state, const struct sample *before,
		   const struct sample *after);
/* Stores its cells, and adds its registers to @registers. Returns false if a cell cannot be written. */
bool sample_give(const struct sample *sample, const struct thread *thread,
		 const struct state *state, struct ibudget_registers *registers);

#endif
