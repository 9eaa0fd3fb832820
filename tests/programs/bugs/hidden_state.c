// SPDX-License-Identifier: GPL-2.0
/* Two threads share the state that strtok() keeps inside the C library: exit 1. */
#include <stdatomic.h>

#include "bug.h"

static atomic_int words;

static void count_words(void)
{
	char text[] = "one two three", *rest;

	for (char *word = is_fixed ? strtok_r(text, " ", &rest) : strtok(text, " "); word;
	     word = is_fixed ? strtok_r(NULL, " ", &rest) : strtok(NULL, " "))
		words++;
}

int main(int argc, char **argv)
{
	configure(argc, argv);
	RUN(count_words, count_words);
	return words != 6;
}
