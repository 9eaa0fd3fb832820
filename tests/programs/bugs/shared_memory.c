// SPDX-License-Identifier: GPL-2.0
/* Two processes claim the same slot of a shared table: exit 1. */
#include <sys/mman.h>
#include <sys/wait.h>

#include "bug.h"

static volatile int *slots;

static void claim(int owner)
{
	int slot = 0;

	make_noise();
	if (is_fixed) {
		while (!__sync_bool_compare_and_swap(&slots[slot], 0, owner))
			slot++;
	} else {
		while (slots[slot])
			slot++;
		slots[slot] = owner;
	}
	make_noise();
}

int main(int argc, char **argv)
{
	configure(argc, argv);
	slots = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	if (!fork()) {
		claim(1);
		_exit(0);
	}
	claim(2);
	wait(NULL);
	return slots[0] + slots[1] != 3;
}
