/* SPDX-License-Identifier: GPL-2.0 */
/* Has the module mark the questions in the files that a held thread's process has mapped. */
#ifndef IBUDGET_CPU_MARKS_H
#define IBUDGET_CPU_MARKS_H

#include "cpu/site_cache.h"
#include "proc/tree.h"

/* These return NULL, or the name of a file that may have questions with no mark. Free it. */
char *marks_place_all(GHashTable *cache, const struct thread *thread);
/* For a thread that is held behind an mmap. */
char *marks_place_new(GHashTable *cache, const struct thread *thread);

#endif
