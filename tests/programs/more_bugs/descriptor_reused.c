// SPDX-License-Identifier: GPL-2.0
/*
 * A logger writes to a descriptor that may have been closed, and ignores the error. It shows when
 * the logger has loaded the number, a second thread closes it, a third opens a file that gets the
 * same number, and the logger then writes into that file: SIGABRT.
 */
#include <stdatomic.h>
#include <sys/mman.h>

#include "bugs/bug.h"

static atomic_int log_fd, lost_lines;
static int data_fd;

static void write_log(void)
{
	int fd;

	lock_if_fixed();
	fd = log_fd;
	if (fd < 0 || write(fd, "line\n", 5) != 5)
		lost_lines++;
	unlock_if_fixed();
}

static void close_log(void)
{
	int fd;

	lock_if_fixed();
	fd = atomic_exchange(&log_fd, -1);
	unlock_if_fixed();
	close(fd);
}

static void create_data(void)
{
	data_fd = memfd_create("data", 0);
}

int main(int argc, char **argv)
{
	configure(argc, argv);
	log_fd = memfd_create("log", 0);
	assert(log_fd >= 0);
	RUN(write_log, close_log, create_data);
	assert(lseek(data_fd, 0, SEEK_END) == 0);
	return 0;
}
