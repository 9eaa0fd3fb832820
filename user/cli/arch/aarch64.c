// SPDX-License-Identifier: GPL-2.0
#include <stddef.h>

#include "aarch64_registers.h"
#include "arch.h"

const char *const arch_register_names[] = {
	"x0",  "x1",  "x2",  "x3",  "x4",  "x5",  "x6",	 "x7",	"x8",  "x9",	 "x10",	      "x11",
	"x12", "x13", "x14", "x15", "x16", "x17", "x18", "x19", "x20", "x21",	 "x22",	      "x23",
	"x24", "x25", "x26", "x27", "x28", "x29", "x30", "sp",	"pc",  "pstate", "tpidr_el0", NULL,
};

uint64_t arch_return_address(const struct ibudget_event *event)
{
	return event->regs[A64_LR];
}

uint64_t arch_return_value(const struct ibudget_event *event)
{
	return event->regs[A64_RESULT];
}

/* The ELF ABI's mapping symbols: $x and $d, perhaps with a dot and any text. */
bool arch_is_marker(const char *symbol)
{
	return symbol[0] == '$' && (symbol[1] == 'x' || symbol[1] == 'd') &&
	       (!symbol[2] || symbol[2] == '.');
}
