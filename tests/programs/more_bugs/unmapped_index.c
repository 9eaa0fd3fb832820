// SPDX-License-Identifier: GPL-2.0
/*
 * An index is replaced by a new mapping, and the old one is unmapped with no regard for readers. It
 * shows when a reader has loaded the address, and munmap() returns before strlen() reads: SIGSEGV.
 */
#include <stdatomic.h>
#include <sys/mman.h>

#include "bugs/bug.h"

#define SIZE 4096

static char *_Atomic current;
static char *replacement;

static char *map_index(const char *text)
{
	char *map = mmap(NULL, SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	assert(map != MAP_FAILED);
	return memcpy(map, text, strlen(text) + 1);
}

static void look_up(void)
{
	const char *map;
	size_t length;

	lock_if_fixed();
	map = current;
	length = strlen(map);
	unlock_if_fixed();
	assert(length == 3);
}

static void replace(void)
{
	char *old;

	lock_if_fixed();
	old = atomic_exchange(&current, replacement);
	unlock_if_fixed();
	munmap(old, SIZE);
}

int main(int argc, char **argv)
{
	configure(argc, argv);
	current = map_index("old");
	replacement = map_index("new");
	RUN(look_up, replace);
	return 0;
}
