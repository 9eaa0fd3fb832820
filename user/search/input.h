/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The same stdin for every run. A regular file is read anew, and a terminal is not read at all.
 *
 * What comes through a pipe or a socket is kept, and each run gets it through a pipe of its own.
 * It is taken only once a run waits for it: the writer may never finish, and the bytes may be meant
 * for whoever reads after the search.
 */
#ifndef IBUDGET_SEARCH_INPUT_H
#define IBUDGET_SEARCH_INPUT_H

#include "base/util.h"

struct input {
	enum {
		INPUT_NONE,
		INPUT_FILE,
		INPUT_STREAM
	} kind;
	GError **error;
	off_t offset; /* where a run starts in the file, or how much of the spool it has had */
	int source, spool;
	struct spool_state *kept; /* shared by all workers, under a lock on the spool */
	int inlet; /* of the run's pipe, until it has had all; or -1 */
};

/* Once, before any worker. Close it whatever this returns. */
bool input_open(struct input *input, GError **error);
void input_close(struct input *input);
/* Has a run been given bytes that no file holds? */
bool input_was_piped(const struct input *input);

/* The rest is for a worker. This replaces its stdin. */
bool input_connect(struct input *input);
/* For a struct feeder. True if @fd is the run's pipe, and gives the same bytes as in any other run. */
bool input_feed_read(void *input, pid_t tid, int fd);
/* Fills the pipe if it is empty, and gives the writer @pause_ms. Returns whether it is readable. */
bool input_feed(struct input *input, int pause_ms);

#endif
