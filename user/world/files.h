/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The regular files that a program uses. They stay real. A recording keeps a print of each as the run
 * first met it, so that a replay can name one that has changed, before it writes there.
 */
#ifndef IBUDGET_WORLD_FILES_H
#define IBUDGET_WORLD_FILES_H

#include "call/paths.h"
#include "format/journal.h"
#include "world/risks.h"

struct files {
	struct journal *journal; /* or NULL */
	struct risks *risks;
	bool overwrites;
	char *start; /* the directory, with a slash, that paths are kept relative to */
	GHashTable *by_path;
	bool has_changes; /* in a replay */
	bool has_writes;
};

void files_open(struct files *files, struct journal *journal, struct risks *risks, bool overwrites);
/* In a recording: adds how the run has left those that it has written to. */
void files_finish(struct files *files);
void files_close(struct files *files);

/* In front of a call on @path, which is @full. Returns false, with the run's error, if it must not run. */
bool files_touch(struct files *files, const struct thread *thread, const struct path *path,
		 const char *full);
/* In a replay, for a look at @full that had @result: notes if a file has come or gone since. */
void files_compare(struct files *files, const struct thread *thread, const char *full, long result);

#endif
