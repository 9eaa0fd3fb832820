/* SPDX-License-Identifier: GPL-2.0 */
/* The processor that a program is shown: a schedule's line of that name, as a list of facts. */
#ifndef IBUDGET_CPU_PROCESSOR_H
#define IBUDGET_CPU_PROCESSOR_H

#include "format/schedule.h"
#include "proc/tree.h"

/* This machine's. */
GStrv processor_describe(void);
/*
 * The facts of @line, which is in the file @source, or with no words this machine's. Sets @error if
 * it is malformed, or if this machine could not run what it promises.
 */
GArray *processor_load(const struct word_list *line, const char *source, GError **error);
/* Puts them into the auxiliary vector of a thread that is in front of its first instruction. */
void processor_pin_auxv(const GArray *facts, const struct thread *thread);

#endif
