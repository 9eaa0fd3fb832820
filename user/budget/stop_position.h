/* SPDX-License-Identifier: GPL-2.0 */
/* Where a budget has stopped its thread, in a form that a later run can be taken to. */
#ifndef IBUDGET_BUDGET_STOP_POSITION_H
#define IBUDGET_BUDGET_STOP_POSITION_H

#include <linux/ibudget.h>

#include "base/util.h"

/* As text it is Tn:bBRANCHES+BEYOND or Tn:iINSTRUCTIONS, and then perhaps :0xPC and @FROM. */
struct stop_position {
	const char *text; /* that it was parsed from */
	unsigned int thread;
	bool is_by_branches;
	uint64_t count;
	uint64_t pc; /* that the count leads to; 0 if it need not be the same in another run */
	uint64_t beyond; /* instructions from there */
	const char *from; /* the location at which the count starts, or NULL */
};

/* Of a thread that is held with @stop. With @has_fixed_addresses, it may have a pc. */
struct stop_position stop_position_of(const struct ibudget_event *stop, bool has_fixed_addresses,
				      const char *from);
/* The caller frees it. */
char *stop_position_format(const struct stop_position *position);
/* Returns NULL, or what is wrong and the next step, to follow the quoted text. @text must last. */
const char *stop_position_parse(const char *text, struct stop_position *position);

#endif
