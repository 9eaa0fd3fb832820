/* SPDX-License-Identifier: GPL-2.0 */
/* The word behind "with", which tells one lap of a loop from the others: rax=1f2e,0x404028:4 */
#ifndef IBUDGET_FORMAT_STATE_H
#define IBUDGET_FORMAT_STATE_H

#include "base/util.h"

#define MAX_STATE_CELLS 16

struct cell {
	uint64_t address;
	unsigned int size; /* 1 to 8 bytes */
};

struct state {
	/* The *witness* is this register, or if that is empty the first cell. */
	char name[sizeof("orig_rax")];
	uint16_t value; /* of its lowest bits, which are too few to give a secret away */
	unsigned int nr_cells;
	struct cell cells[MAX_STATE_CELLS]; /* that the line's hash covers, besides the registers */
};

/* Returns NULL, or what is wrong and the next step, to follow the quoted text. */
const char *state_parse(const char *text, struct state *state);
/* The caller frees it. */
char *state_print(const struct state *state);

#endif
