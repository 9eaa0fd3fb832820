/* SPDX-License-Identifier: GPL-2.0 */
/* A short list of named numbers. As a word, each is NAME=HEX, with up to four of those and commas. */
#ifndef IBUDGET_BASE_FACTS_H
#define IBUDGET_BASE_FACTS_H

#include "base/util.h"

#define FACT_SIZE 4
#define FACT_NAME_SIZE 24

struct fact {
	char name[FACT_NAME_SIZE];
	uint64_t values[FACT_SIZE];
};

/* @facts is an array of struct fact. It leaves out one that is all zeros. */
void facts_add(GArray *facts, const char *name, const uint64_t values[FACT_SIZE]);
void facts_add_one(GArray *facts, const char *name, uint64_t value);
/* Zeros if there is none of that name. */
const uint64_t *facts_get(const GArray *facts, const char *name);
/* Returns false if @word is not of that form. */
bool facts_add_word(GArray *facts, const char *word);
GStrv facts_to_words(const GArray *facts);

#endif
