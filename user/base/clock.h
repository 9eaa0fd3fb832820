/* SPDX-License-Identifier: GPL-2.0 */
/* A *clock* is what finds a position in a thread again. docs/design/clocks.md describes each. */
#ifndef IBUDGET_BASE_CLOCK_H
#define IBUDGET_BASE_CLOCK_H

enum clock_kind {
	BY_DEFAULT, /* it has yet to be picked */
	BY_BRANCHES,
	BY_INSTRUCTIONS,
	BY_NOTHING, /* but calls, breakpoints and a few steps */
};

/* Ends with NULL. */
extern const char *const clock_names[];

#endif
