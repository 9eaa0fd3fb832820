// SPDX-License-Identifier: GPL-2.0
#include <dirent.h>
#include <errno.h>
#include <glib.h>
#include <malloc.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>

#include "census.h"

/* The sanitizer's, which is NULL in a program that has none. gcc has no header for it. */
size_t __sanitizer_get_current_allocated_bytes(void) __attribute__((__weak__));

/* glibc counts what is in its per-thread cache as allocated, so that has to be turned off. */
static size_t count_bytes(void)
{
	struct mallinfo2 heap;

	if (__sanitizer_get_current_allocated_bytes)
		return __sanitizer_get_current_allocated_bytes();
	heap = mallinfo2();
	return heap.uordblks + heap.hblkhd;
}

static size_t count_descriptors(void)
{
	DIR *directory = opendir("/proc/self/fd");
	size_t count = 0;

	g_assert(directory);
	for (const struct dirent *entry; (entry = readdir(directory));)
		count += *entry->d_name != '.';
	closedir(directory);
	return count - 1;
}

static size_t count_mapped_files(void)
{
	FILE *maps = fopen("/proc/self/maps", "re");
	char line[2 * PATH_MAX];
	size_t count = 0;

	g_assert(maps);
	while (fgets(line, sizeof(line), maps))
		count += !!strchr(line, '/');
	fclose(maps);
	return count;
}

static bool has_child(void)
{
	siginfo_t info;

	return !waitid(P_ALL, 0, &info, WEXITED | WNOHANG | WNOWAIT | __WALL) || errno != ECHILD;
}

struct census census_take(void)
{
	return (struct census){ count_bytes(), count_descriptors(), count_mapped_files(),
				has_child() };
}
