/* SPDX-License-Identifier: GPL-2.0 */
/* The words of a schedule's line, quoted so that any bytes come back whole. Nothing is expanded. */
#ifndef IBUDGET_FORMAT_WORDS_H
#define IBUDGET_FORMAT_WORDS_H

#include <stdio.h>

#include "base/util.h"

/* Splits @line in place. @words ends with NULL. Returns NULL, or what is wrong and the next step. */
const char *words_split(GPtrArray *words, char *line);
/* Writes a space and the word, in printable ASCII. */
void words_print(const char *word, FILE *file);
/* The words of @list, which ends with NULL, as on a line. The caller frees it. */
char *words_join(char *const *list);

#endif
