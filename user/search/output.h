/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A run's stdout or stderr: a file in memory, of which only the start and the end are kept. Unlike
 * a pipe, it never makes the program wait, so trimming it changes no run.
 */
#ifndef IBUDGET_SEARCH_OUTPUT_H
#define IBUDGET_SEARCH_OUTPUT_H

#include "base/util.h"

/* Returns a descriptor, or -1. */
int output_create(GError **error);
void output_trim(int output);
/* Copies it to @to. Returns how many bytes it has lost from its middle. */
uint64_t output_copy(int output, int to);

#endif
