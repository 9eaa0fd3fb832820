/* SPDX-License-Identifier: GPL-2.0 */
/* Which of the tree's descriptors and memory something outside it can reach. */
#ifndef IBUDGET_MODEL_REACH_H
#define IBUDGET_MODEL_REACH_H

#include "proc/tree.h"

enum reach {
	REACH_INSIDE, /* nothing but the tree can make it ready */
	REACH_FILE, /* it has no other end, but its file system may take a while */
	REACH_UNKNOWN,
	REACH_OUTSIDE,
};

/* The ways in for the outside world. */
struct border {
	const struct tree *tree;
	GArray *foreign; /* the struct file_id of what the program started with */
	GArray *strangers; /* and of what other processes had at the last look */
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
void border_close(struct border *border);
/* Goes through all other processes that the user may look into, which is slow. */
void border_look_at_strangers(struct border *border);
enum reach reach_of_descriptor(const struct border *border, const struct thread *thread, int fd);
/* For the word of a futex that is not private. */
enum reach reach_of_memory(struct border *border, const struct thread *thread, uint64_t address);

#endif
