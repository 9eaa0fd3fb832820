/* SPDX-License-Identifier: GPL-2.0 */
/* The lines of a search's run, as plain data: with addresses, and no names. */
#ifndef IBUDGET_SEARCH_SCRIPT_H
#define IBUDGET_SEARCH_SCRIPT_H

#include "search/decisions.h"

#define MAX_LINES 400000
#define MAX_STATE_TEXT (1 << 20)

struct transcript {
	size_t count;
	struct line {
		enum turn_kind kind;
		enum turn_finish finish;
		unsigned int thread;
		bool is_outside;
		uint64_t count, pc;
		uint32_t hash, left_out;
		uint32_t state; /* where that is in @states, or 0 */
	} at[MAX_LINES];
	char states[MAX_STATE_TEXT];
};

/* Keeps as many of the turns of @history as there is room for. */
void transcript_take(struct transcript *transcript, const struct schedule *history);

/* Goes through the lines of a run's slices. Start with the first two set. */
struct script {
	const struct decisions *decisions;
	const struct transcript *transcript;
	size_t slice, line; /* the next of each */

	struct turn turn; /* which needs no other run to be found. It lasts until the next. */
	bool ends_slice; /* the one before @slice */
	/* A *stretch* is the lines of a slice in which its thread runs, with no other in between. */
	bool ends_stretch;
	uint64_t goal; /* the pc at the end of that, or 0 */
	char address[sizeof("0x") + 2 * sizeof(uint64_t)];
};

/* Moves on to the next line. Returns false if there is none. */
bool script_next(struct script *script);

#endif
