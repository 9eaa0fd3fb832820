/* SPDX-License-Identifier: GPL-2.0 */
/* Which of the tree's descriptors and memory something outside it can reach. */
#ifndef IBUDGET_MODEL_REACH_H
#define IBUDGET_MODEL_REACH_H

#include "model/waits.h"
#include "world/channels.h"

/* The ways in for the outside world. */
struct border {
	const struct tree *tree;
	const struct channels *channels;
	GArray *foreign; /* struct file_id: the inherited, then other processes' at the last look */
	unsigned int nr_inherited;
	GHashTable *system_v; /* an enum waker for each object that the tree has made */
	bool is_attached; /* so the calls that would tell have not been seen */
	bool has_waited_in_file; /* on a futex, in a shared file */
	bool has_cgroup_events;
	/* What the program has done: */
	bool lends_descriptors; /* some may have come or gone, or be fed by the kernel */
	bool has_ring; /* an io_uring reads, writes and wakes futexes in its own time */
	bool ordered_signals; /* from the kernel, for input, a lease or a message */
	bool traces; /* so it may wait for a process that is not its child */
};

/* For a tree whose first thread has its id. */
void border_open(struct border *border, const struct channels *channels, bool is_attached);
void border_close(struct border *border);
/* Goes through all other processes that the user may look into, which is slow. */
void border_look_at_strangers(struct border *border);

/* Has nothing put the waits on all descriptors in doubt? */
bool border_knows_descriptors(const struct border *border);

/* Each of these says who could end a wait on the thing. A regular file has WAKER_READER. */
enum waker reach_of_descriptor(const struct border *border, const struct thread *thread, int fd);
enum waker reach_of_queue(const struct border *border, const struct thread *thread, int fd);
/* For the word of a futex that is not private. */
enum waker reach_of_memory(struct border *border, const struct thread *thread, uint64_t address);
enum waker reach_of_system_v(const struct border *border, const struct call *call);

/* In front of an EFFECT_SYSTEM_V, and behind one that has asked for a hold there. */
void system_v_decide(const struct call *call);
void system_v_note(struct border *border, const struct call *call, long result);

#endif
