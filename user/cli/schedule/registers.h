/* SPDX-License-Identifier: GPL-2.0 */
/* What schedules need to know of an architecture's registers. */
#ifndef IBUDGET_CLI_REGISTERS_H
#define IBUDGET_CLI_REGISTERS_H

#include <stddef.h>

/* For each general register in DWARF's order, its index in an event's. */
extern const unsigned char arch_general_registers[];
extern const size_t arch_nr_general_registers;

#endif
