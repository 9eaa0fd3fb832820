/* SPDX-License-Identifier: GPL-2.0 */
/* All that a scheduled program reaches through its descriptors and its paths. This joins the parts. */
#ifndef IBUDGET_WORLD_WORLD_H
#define IBUDGET_WORLD_WORLD_H

#include "base/generator.h"
#include "world/files.h"
#include "world/inputs.h"
#include "world/submissions.h"

/* May be set: comes before each read of stdin. True if that will get the same bytes in every run. */
struct feeder {
	bool (*feed)(void *context, pid_t tid, int fd);
	void *context;
};

struct world {
	struct risks *risks;
	struct channels channels;
	struct files files;
	struct inputs inputs;
	struct submissions submissions;
	struct feeder feeder;
	bool serves_pages; /* a thread of the tree may, for another */
	unsigned int stirs; /* things that the tool has done, and that may yet wake threads */
	const struct ring *timed_out; /* by the latest timer, which ends each wait on it; or NULL */
};

/* T1 is in front of its first instruction, unless @is_attached. */
void world_open(struct world *world, const struct schedule *setup, struct timers *timers,
		struct risks *risks, bool is_attached);
/* A recording is over. */
void world_end(struct world *world);
void world_close(struct world *world);
/* The rule in front of such a call, and with @behind that behind it. */
uint8_t world_rule(const struct world *world, const struct syscall *syscall, bool behind);

/* For a call that the kernel would carry out. */
void world_decide(struct world *world, const struct call *call);
void world_note_block(struct world *world, const struct call *call);
/*
 * Behind a call that was decided, or that has a rule there. @is_cut says that a signal or a timeout
 * has ended it. Returns whether the thread is due a SIGPIPE.
 */
bool world_finish(struct world *world, const struct call *call, long result, bool is_cut);

/* Due each time that all is quiet. */
void world_note_quiet(struct world *world);
/* For a timer that has no signal, and has just expired. This may remove it. */
void world_expire(struct world *world, const struct timer *timer);
/* Lets a timerfd expire @count more times. With 0 it has none to be read. */
void world_tick(struct world *world, const struct timer *timer, uint64_t count);
/* For what the program leaves behind: the kernel gets its timerfds and its sockets' timeouts. */
void world_hand_back(const struct world *world);

#endif
