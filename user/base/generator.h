/* SPDX-License-Identifier: GPL-2.0 */
/* The random bytes that a program gets under a schedule. One generator serves the whole run. */
#ifndef IBUDGET_BASE_GENERATOR_H
#define IBUDGET_BASE_GENERATOR_H

#include "base/util.h"

#define GENERATOR_KEY_SIZE 32

struct generator {
	const uint8_t *key; /* NULL for a seeded sequence, which anyone can predict */
	uint64_t state; /* with a key, the number of draws so far */
};

void generator_make_key(uint8_t key[GENERATOR_KEY_SIZE]);
/* Saved schedules depend on these bytes. */
void generator_draw(struct generator *generator, void *bytes, size_t size);

#endif
