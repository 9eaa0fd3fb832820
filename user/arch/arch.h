/* SPDX-License-Identifier: GPL-2.0 */
/* What differs between architectures, besides decoding. The makefile picks a folder of this one. */
#ifndef IBUDGET_ARCH_ARCH_H
#define IBUDGET_ARCH_ARCH_H

#include "proc/tree.h"

/* Code whose count differs from run to run, whatever the schedule. */
struct nondeterministic_code {
	const char *what; /* follows "Tn" */
	const char *advice; /* the cause, a semicolon, the next step */
};

/* In the order of an event's registers; ends with NULL. */
extern const char *const arch_register_names[];
/* For each general register in DWARF's order, its index in an event's. At most 32. */
extern const unsigned char arch_general_registers[];
extern const size_t arch_nr_general_registers;

/* For a thread that is held in front of a function's first instruction. 0 if it has died. */
uint64_t arch_return_address(const struct thread *thread);
/* For a thread that is held where a function or a system call has just returned to. */
uint64_t arch_return_value(const struct thread *thread);
/* Changes the registers as a function with no frame would by returning. */
void arch_return_to_caller(struct thread *thread);
/* A return address as it was before it was signed. Other addresses stay as they are. */
uint64_t arch_strip_signature(uint64_t word);
/* Is @address in the struct pthread that glibc keeps beside the thread's thread pointer? */
bool arch_is_in_pthread(const struct thread *thread, uint64_t address);
/* Is it a symbol that tells code from data, and names neither? */
bool arch_is_marker(const char *symbol);
/* For the executable at @path, on this CPU. NULL if none is known. */
const struct nondeterministic_code *arch_nondeterministic_code(const char *path);

#endif
