/* SPDX-License-Identifier: GPL-2.0 */
/* The paths that a call names. */
#ifndef IBUDGET_CALL_PATHS_H
#define IBUDGET_CALL_PATHS_H

#include "call/call.h"

struct path {
	char text[PATH_MAX]; /* as the program has it; empty if it cannot be read */
	int directory; /* that it starts from, unless it is absolute; or AT_FDCWD */
	enum path_touch touch;
	int flags; /* of a call that opens it */
};

/* Returns false if the call has no such path. */
bool path_of(const struct call *call, unsigned int index, struct path *path);
/* From the thread's root, with no dots in it, though links stay. The caller frees it. May be NULL. */
char *path_in_full(const struct thread *thread, const struct path *path);

#endif
