/* SPDX-License-Identifier: GPL-2.0 */
/* A *spot* is code that touches memory: an instruction, or a call to a routine of the C library. */
#ifndef IBUDGET_RACE_SPOT_H
#define IBUDGET_RACE_SPOT_H

#include "arch/manner.h"
#include "proc/tree.h"
#include "race/routines.h"
#include "symbols/source/statement.h"

/* It is plain data, which processes can share. */
struct race_spot {
	uint64_t pc;
	uint8_t code[IBUDGET_CODE_SIZE]; /* another program of the run may have the same address */
	struct behaviour behaviour;
	struct manner manner;
	const struct routine *routine; /* or NULL */
	uint64_t callee; /* if the call is through a pointer: where that has led; or 0 */
	enum nature nature;
	bool is_users; /* it is in one of the user's own lines */
};

/* Would the call at @spot go to @callee through a register or a word of memory? */
bool spot_points_to(const struct race_spot *spot, const __u64 *regs, const struct memory *memory,
		    uint64_t callee);
/* With @regs as they are in front of it. */
struct footprint spot_footprint(const struct race_spot *spot, const __u64 *regs,
				const struct memory *memory);
/* The same for a held thread. It is empty unless that is in front of this very code. */
struct footprint spot_footprint_of(const struct race_spot *spot, const struct thread *thread);

static inline bool swaths_overlap(const struct swath *a, const struct swath *b)
{
	return a->size && b->size &&
	       (a->address - b->address < b->size || b->address - a->address < a->size);
}

#endif
