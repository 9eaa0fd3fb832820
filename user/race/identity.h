/* SPDX-License-Identifier: GPL-2.0 */
/* A process's layout: whose code is where, and which memory other processes can share. */
#ifndef IBUDGET_RACE_IDENTITY_H
#define IBUDGET_RACE_IDENTITY_H

#include "base/util.h"

#define MAX_SHARED_FILES 256

enum owner {
	OWNER_UNKNOWN,
	OWNER_USER, /* the program, and any library but these: */
	OWNER_RUNTIME, /* the C, C++ and sanitizer libraries, whose accesses stand for the call to them */
	OWNER_LOADER,
};

/* Start with it zeroed. One serves each of a run's processes in turn. */
struct layout {
	unsigned int process; /* the number of its first thread */
	GArray *regions;
	bool has_shared;
	uint64_t inodes[MAX_SHARED_FILES]; /* plus 1, in the order in which they were met */
};

/* Keeps what it had if the thread is gone. */
void layout_read(struct layout *layout, unsigned int process, pid_t tid);
void layout_free(struct layout *layout);
enum owner layout_owner(const struct layout *layout, uint64_t pc);
/* A number for the byte at @address that is the same in each process that can see that byte. */
uint64_t layout_identity(const struct layout *layout, uint64_t address);
/* The same for memory that @process does not share. */
uint64_t layout_private_identity(unsigned int process, uint64_t address);

#endif
