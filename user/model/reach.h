/* SPDX-License-Identifier: GPL-2.0 */
/* Which of the tree's descriptors and memory something outside it can reach. */
#ifndef IBUDGET_MODEL_REACH_H
#define IBUDGET_MODEL_REACH_H

#include "model/call.h"

enum reach {
	REACH_INSIDE, /* nothing but the tree can make it ready */
	REACH_FILE, /* it has no other end, but its file system may take a while */
	REACH_UNKNOWN,
	REACH_OUTSIDE,
};

/* The ways in for the outside world. */
struct border {
	const struct tree *tree;
	GArray *foreign; /* struct file_id: the inherited, then other processes' at the last look */
	unsigned int nr_inherited;
	bool is_attached; /* so the calls that would tell have not been seen */
	bool has_waited_in_file; /* on a futex, in a shared file of the tree's own */
	bool has_cgroup_events;
	/* What the program has done: */
	bool opened_socket; /* made, accepted or connected one, other than as a pair */
	bool lends_descriptors; /* some may have come or gone, or be fed by the kernel */
	bool has_ring; /* an io_uring reads, writes and wakes futexes in its own time */
	bool ordered_signals; /* from the kernel, for input, a lease or a message */
	bool traces; /* so it may wait for a process that is not its child */
};

/* For a tree whose first thread has its id. */
void border_open(struct border *border, const struct tree *tree, bool is_attached);
/* Goes through all other processes that the user may look into, which is slow. */
void border_look_at_strangers(struct border *border);
enum reach reach_of_descriptor(const struct border *border, const struct thread *thread, int fd);
/* For the word of a futex that is not private. */
enum reach reach_of_memory(struct border *border, const struct thread *thread, uint64_t address);

/* By an *opening*, a call lets the outside world or the kernel end waits. Is this one news? */
bool openings_need(const struct border *border, const struct syscall *syscall);
/* Returns whether it was. */
bool openings_note(struct border *border, const struct call *call);

#endif
