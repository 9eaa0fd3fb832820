// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <unistd.h>

#include "arch/executable.h"

bool executable_passes(const char *path, bool (*test)(Elf *elf))
{
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	bool passes;
	Elf *elf;

	if (fd < 0)
		return false;
	elf_version(EV_CURRENT);
	elf = elf_begin(fd, ELF_C_READ_MMAP, NULL);
	passes = test(elf);
	elf_end(elf);
	close(fd);
	return passes;
}
