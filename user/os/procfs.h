/* SPDX-License-Identifier: LGPL-2.1 */
/* Reading /proc. Nothing here waits for a file system. A @tid of 0 is the caller's own process. */
#ifndef IBUDGET_OS_PROCFS_H
#define IBUDGET_OS_PROCFS_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/types.h>

/* The one limit on a core file at which the kernel starts no crash handler either. */
#define NO_CRASH_HANDLER 1

#define SYSFS_LINE_SIZE 1024

struct sysfs_line {
	char line[SYSFS_LINE_SIZE];
};

struct proc_path {
	char text[sizeof("/proc/-2147483648/map_files/ffffffffffffffff-ffffffffffffffff")];
};

struct proc_file {
	FILE *file; /* NULL if it cannot be read */
	char *line;
	size_t size;
};

/* Fills @path in, and returns its text. */
__attribute__((__format__(__printf__, 3, 4))) const char *
procfs_path(struct proc_path *path, pid_t tid, const char *format, ...);
/* /proc/@tid/ and the rest. It lasts to the end of the enclosing block. */
#define PROC_PATH(tid, ...) procfs_path(&(struct proc_path){ "" }, tid, __VA_ARGS__)

struct proc_file procfs_open(const char *path);
/* Gives the next line, less its @ending, or NULL. It lasts until the one after. */
char *procfs_next(struct proc_file *file, char ending);
/* What follows @key in the next line that begins with it, or NULL. */
char *procfs_find(struct proc_file *file, const char *key);
void procfs_close(struct proc_file *file);

/* The first line of a file of /proc or /sys, or "". From sysfs(), it lasts for one expression. */
struct sysfs_line sysfs_read(const char *path);
#define sysfs(path) (sysfs_read(path).line)
/* The number that follows @key in the file at @path, or 0. */
uint64_t procfs_number(const char *path, const char *key, int base);
/* From the thread's status file: a decimal number, or a set of signals with bit 0 for signal 1. */
uint64_t procfs_status(pid_t tid, const char *key);
uint64_t procfs_signals(pid_t tid, const char *key);
#define SIGNAL_BIT(number) (1ULL << ((number)-1))

/* Sets which kinds of the caller's memory go into a core. Returns the old value, or 0 if it stays. */
unsigned long procfs_swap_core_filter(unsigned long filter);

#endif
