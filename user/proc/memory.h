/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A program's memory. The module reaches it where the tool may not: Yama keeps process_vm_readv()
 * from all but descendants, or from everyone.
 */
#ifndef IBUDGET_PROC_MEMORY_H
#define IBUDGET_PROC_MEMORY_H

#include <ibudget.h>

#include "base/util.h"

/* The way to what one thread sees. */
struct memory {
	struct ibudget *device; /* NULL for a thread that is under none */
	GError **error; /* its run's */
	pid_t tid;
};

/*
 * These move all of @size bytes, or return false with errno set: to EFAULT if the memory cannot be
 * reached from outside, or to ESRCH if the thread is gone or hidden, which an event or the run's
 * error will say.
 */
bool memory_read(const struct memory *memory, uint64_t address, void *buffer, size_t size);
bool memory_write(const struct memory *memory, uint64_t address, const void *buffer, size_t size);
/*
 * For a held thread: these return how many bytes its own system call would move before a fault. Or
 * they return -1, with errno set to ESRCH as above, or to EAGAIN if it cannot be done just now.
 */
ssize_t memory_read_as_call(const struct memory *memory, uint64_t address, void *buffer,
			    size_t size);
ssize_t memory_write_as_call(const struct memory *memory, uint64_t address, const void *buffer,
			     size_t size);
/* Sets the run's error to say that the thread has closed its memory to the tool. Returns false. */
bool memory_fail_to_reach(const struct memory *memory);
/*
 * Has a process outside the run, whoever's it is, opened the pipe @fd, or for -1 the file at
 * @address? This is cheap.
 */
bool memory_is_shared(const struct memory *memory, int fd, uint64_t address);
/* The tool's own copy of the thread's descriptor @fd, or a negative number. Close it soon. */
int memory_borrow(const struct memory *memory, int fd);

#endif
