/* SPDX-License-Identifier: GPL-2.0 */
/* Small questions about files and their names. */
#ifndef IBUDGET_BASE_FILE_H
#define IBUDGET_BASE_FILE_H

#include <sys/stat.h>

#include "base/util.h"

static inline bool file_is_same(const struct stat *a, const struct stat *b)
{
	return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

/* Does @path, which may be NULL, lead to @file? */
bool file_is_at(const struct stat *file, const char *path);
bool file_is_open_as(const struct stat *file, int fd);
/* A pipe or a socket: what is read from it is gone. */
bool file_is_stream(int fd);
/* What @name means in the directory that @path is in. The caller frees it. */
char *file_beside(const char *path, const char *name);
/* The tool's own descriptor that a name such as /dev/stdout or /dev/fd/3 stands for, or -1. */
int file_named_descriptor(const char *path);
/* For reading, and only if it is a regular file: a device might act on being opened. */
int file_open_regular(const char *path);
/* As g_file_read_link(), which on failure would load the C library's converters for its message. */
char *file_read_link(const char *path);

/* Zeroed memory that stays shared with the caller's children. munmap() frees it. */
void *shared_memory(size_t size);

#endif
