/* SPDX-License-Identifier: GPL-2.0 */
/* What differs between architectures. The makefile picks the files of arch/. */
#ifndef IBUDGET_CLI_ARCH_H
#define IBUDGET_CLI_ARCH_H

#include <stdbool.h>
#include <stdint.h>

#include <ibudget.h>

/* In the order of an event's registers; ends with NULL. */
extern const char *const arch_register_names[];

/* For a thread that is held in front of a function's first instruction. 0 if it has died. */
uint64_t arch_return_address(const struct ibudget_event *event);
/* For a thread that is held where a function has just returned to. */
uint64_t arch_return_value(const struct ibudget_event *event);

/* Is it a symbol that tells code from data, and names neither? */
bool arch_is_marker(const char *symbol);

#endif
