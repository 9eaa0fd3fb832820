/* SPDX-License-Identifier: GPL-2.0 */
/* Looking into the file of a program. */
#ifndef IBUDGET_ARCH_EXECUTABLE_H
#define IBUDGET_ARCH_EXECUTABLE_H

#include <gelf.h>
#include <stdbool.h>

/* False if the file cannot be opened. @test gets NULL if libelf cannot read it. */
bool executable_passes(const char *path, bool (*test)(Elf *elf));

#endif
