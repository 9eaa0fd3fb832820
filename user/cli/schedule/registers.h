/* SPDX-License-Identifier: GPL-2.0 */
/* What schedules need to know of an architecture's registers. */
#ifndef IBUDGET_CLI_REGISTERS_H
#define IBUDGET_CLI_REGISTERS_H

#include <stddef.h>
#include <stdint.h>

#include <ibudget.h>

/* For each general register in DWARF's order, its index in an event's. At most 32. */
extern const unsigned char arch_general_registers[];
extern const size_t arch_nr_general_registers;

/* Changes the registers as a function with no frame would by returning. */
void arch_return_to_caller(struct ibudget_event *event);
/* A return address as it was before it was signed. Other addresses stay as they are. */
uint64_t arch_strip_signature(uint64_t word);

#endif
