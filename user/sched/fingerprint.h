/* SPDX-License-Identifier: GPL-2.0 */
/* What a run's counts depend on, besides its command and environment. */
#ifndef IBUDGET_SCHED_FINGERPRINT_H
#define IBUDGET_SCHED_FINGERPRINT_H

#include "symbols/symbols.h"

/* For a program in front of its first instruction: NAME=VALUE for each fact. */
GStrv fingerprint_take(const struct symbols *symbols);
/* The facts that differ, in words, or NULL. The caller frees it. */
char *fingerprint_changes(char **recorded, char **present);

#endif
