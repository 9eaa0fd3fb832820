/* SPDX-License-Identifier: GPL-2.0 */
/* What /proc tells of another process, which need not be traced. */
#ifndef IBUDGET_PROC_PROCESS_H
#define IBUDGET_PROC_PROCESS_H

#include "base/util.h"
#include "os/procfs.h"

struct file_id {
	dev_t device;
	ino_t inode;
};

/* A line of its maps. The file's id is not that of stat() on overlayfs or btrfs. */
struct mapping {
	uint64_t start, end, offset;
	struct file_id id;
	bool is_writable, is_code, is_shared;
	const char *path; /* lasts until the next is read */
};

static inline bool mapping_has(const struct mapping *mapping, uint64_t address)
{
	return address >= mapping->start && address < mapping->end;
}

/* Close it with procfs_close(). */
struct proc_file mappings_open(pid_t tid);
bool mappings_next(struct proc_file *maps, struct mapping *mapping);
/* Goes on to the one that has @address. */
bool mappings_find(struct proc_file *maps, uint64_t address, struct mapping *mapping);

/* The entries of a directory that are numbers, as ints. NULL if it cannot be read. */
GArray *process_list(const char *path);
/* The AT_* value that the kernel gave the program, or 0. */
uint64_t process_auxv(pid_t tid, uint64_t type);
/* Its cmdline or environ. */
GStrv process_strings(pid_t tid, const char *name);
/* The letter that ps shows, or 'X' for a thread that is gone. */
char process_state(pid_t tid);

/* Whether the kernel has given its program random addresses. */
bool process_is_randomised(pid_t tid);
/* How many CPUs the thread may run on, or 0 if that is not known. */
unsigned int process_cpus(pid_t tid);

#endif
