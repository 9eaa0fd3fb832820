/* SPDX-License-Identifier: GPL-2.0 */
/* Which calls ask the outside world something, and how one is told from another. */
#ifndef IBUDGET_WORLD_QUESTIONS_H
#define IBUDGET_WORLD_QUESTIONS_H

#include "call/paths.h"
#include "world/channels.h"

struct question {
	bool is_asked;
	bool is_minor; /* a replay may leave it out */
	bool may_go_live; /* and may put it to the kernel, if the recording has no answer */
	bool is_needed; /* no replay could get its answer anywhere else */
	int fd; /* that it is about, or -1 */
	uint32_t digest; /* of what it sends, or names */
};

/* @path is the call's first, and @full that in full; either may be NULL. This takes no digest. */
struct question question_of(const struct channels *channels, const struct call *call,
			    const char *full);
uint32_t question_digest(const struct channels *channels, const struct call *call,
			 const struct path *path);
/* "read on descriptor 0". The caller frees it. */
char *question_describe(long nr, int fd);

/* Is it in /proc, /sys or /dev, where names are not those of regular files? */
bool path_is_special(const char *full);
/* The thread's own descriptor that a name such as /dev/stdin stands for, or -1. */
int path_as_descriptor(const char *full);
/* Is it a Unix socket's bind to a name that the kernel picks? */
bool call_is_autobind(const struct call *call);
/* Is it the ioctl that gives a descriptor of a pseudo-terminal's other end? */
bool call_opens_a_terminal(const struct call *call);

#endif
