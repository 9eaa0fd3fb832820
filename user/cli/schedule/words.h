/* SPDX-License-Identifier: GPL-2.0 */
/* The words of a schedule's line, quoted so that any bytes come back whole. Nothing is expanded. */
#ifndef IBUDGET_CLI_WORDS_H
#define IBUDGET_CLI_WORDS_H

#include <stddef.h>
#include <stdio.h>

/* Start with it zeroed, and free @at. */
struct words {
	char **at; /* ends with NULL */
	size_t count;
	size_t capacity;
};

/* Splits @line in place. Returns NULL, or what is wrong and the next step. */
const char *words_split(struct words *words, char *line);
/* Writes a space and the word, in printable ASCII. */
void words_print(const char *word, FILE *file);
/* The words of @list, which ends with NULL, as on a line. The caller frees it. */
char *words_join(char *const *list);

#endif
