// SPDX-License-Identifier: GPL-2.0
#include "proc/auxv.h"

/* The stack holds argc, argv, NULL, the environment, NULL, and then the auxiliary vector. */
bool auxv_find(const struct memory *memory, uint64_t *address)
{
	uint64_t word;

	if (!memory_read(memory, *address, &word, sizeof(word)))
		return false;
	*address += (word + 2) * sizeof(word);
	do {
		if (!memory_read(memory, *address, &word, sizeof(word)))
			return false;
		*address += sizeof(word);
	} while (word);
	return true;
}
