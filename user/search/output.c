// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.h"
#include "search/output.h"

#define KEPT (1L << 20) /* bytes at each end */

int output_create(GError **error)
{
	int fd = memfd_create("ibudget-output", MFD_CLOEXEC);

	if (fd < 0 || fcntl(fd, F_SETFL, O_APPEND))
		fail_errno(error, "make a file for the program's output");
	return fd;
}

static off_t size_of(int output)
{
	struct stat file;

	return fstat(output, &file) ? 0 : file.st_size;
}

void output_trim(int output)
{
	off_t middle = size_of(output) - 2 * KEPT;

	if (middle > 0)
		fallocate(output, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, KEPT, middle);
}

static void copy(int from, off_t at, off_t end, int to)
{
	char buffer[BUFSIZ];
	ssize_t size;

	for (; (size = pread(from, buffer, MIN(BUFSIZ, end - at), at)) > 0; at += size) {
		size = write(to, buffer, size);
		if (size < 0)
			return;
	}
}

uint64_t output_copy(int output, int to)
{
	off_t size = size_of(output), middle = MAX(size - 2 * KEPT, 0);

	copy(output, 0, MIN(size, KEPT), to);
	copy(output, MIN(size, KEPT + middle), size, to);
	return middle;
}
