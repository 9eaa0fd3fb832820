/* SPDX-License-Identifier: GPL-2.0 */
/* Whether a spot's access is an atomic one, by all that its code and the debug information say. */
#ifndef IBUDGET_RACE_NATURE_H
#define IBUDGET_RACE_NATURE_H

#include "race/spot.h"
#include "symbols/source/atomics.h"

/* @address is one that it has touched. */
enum nature nature_of_spot(struct atomics *atomics, const struct symbols *symbols,
			   const struct race_spot *spot, uint64_t address);

#endif
