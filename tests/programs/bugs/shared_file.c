// SPDX-License-Identifier: GPL-2.0
/* Two processes find the end of a file and then write there, with no memory in common: exit 1. */
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "bug.h"

static off_t size_of(int fd)
{
	struct stat file;

	return fstat(fd, &file) ? -1 : file.st_size;
}

static void append(int fd)
{
	make_noise();
	if (is_fixed && lockf(fd, F_LOCK, 0))
		abort();
	if (pwrite(fd, "x", 1, size_of(fd)) != 1)
		abort();
	if (is_fixed && lockf(fd, F_ULOCK, 0))
		abort();
	make_noise();
}

int main(int argc, char **argv)
{
	int fd = memfd_create("log", 0);

	configure(argc, argv);
	if (!fork()) {
		append(fd);
		_exit(0);
	}
	append(fd);
	wait(NULL);
	return size_of(fd) != 2;
}
