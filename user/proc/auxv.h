/* SPDX-License-Identifier: GPL-2.0 */
/* The auxiliary vector on the stack of a program that has yet to start. */
#ifndef IBUDGET_PROC_AUXV_H
#define IBUDGET_PROC_AUXV_H

#include <elf.h>

#include "proc/memory.h"

/* Moves @address from the stack pointer to the first entry. Fails as memory_read() does. */
bool auxv_find(const struct memory *memory, uint64_t *address);

#endif
