/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The file of a schedule's inputs: numbered streams of bytes, each kept in blocks with a checksum.
 * A *commit* closes what has been written so far under an id, which is how a schedule names it.
 */
#ifndef IBUDGET_FORMAT_JOURNAL_H
#define IBUDGET_FORMAT_JOURNAL_H

#include "base/util.h"

#define JOURNAL_SUFFIX ".inputs"
/* Of its bytes, by default. */
#define JOURNAL_LIMIT 1000000000

enum {
	STREAM_VARIABLES,
	STREAM_DESCRIPTORS,
	STREAM_FILES,
	STREAM_SIGNALS,
	STREAM_THREADS, /* plus the thread's number */
};

struct journal {
	char *name; /* of its file; NULL while it has none */
	int fd;
	uint64_t size; /* of what counts of the file */
	GPtrArray *streams;
	GError *problem; /* the first */

	bool is_written;
	uint64_t id; /* of the latest commit */
	uint64_t room; /* that is left under the limit */
	uint64_t digest; /* of all blocks */
	bool is_needed; /* it has what no replay could get anywhere else */
	bool is_full;
	bool is_final; /* the run is over */
};

/* An empty one in @fd, which it takes over, for up to @limit bytes. */
struct journal *journal_create(int fd, uint64_t limit);
/* The commit @id of the file in @fd, which it takes over. NULL after an error. */
struct journal *journal_open(int fd, const char *name, uint64_t id, GError **error);
void journal_free(struct journal *journal);

/* Takes @size from the room. Once that has failed it always does. */
bool journal_reserve(struct journal *journal, uint64_t size);
void journal_put(struct journal *journal, unsigned int stream, const void *bytes, size_t size);
void journal_put_text(struct journal *journal, unsigned int stream, const char *text);
/* Unless it is needed, the id depends on @salt alone, so that like runs give like schedules. */
void journal_commit(struct journal *journal, uint64_t salt);
/* Copies what counts to @fd. One that is written goes on there, and takes it over. Sets errno. */
bool journal_copy(struct journal *journal, int fd);

/* With no @bytes it skips them. Returns false at the stream's end, or with a problem. */
bool journal_get(struct journal *journal, unsigned int stream, void *bytes, size_t size);
/* NULL at the stream's end. The caller frees it. */
char *journal_get_text(struct journal *journal, unsigned int stream);

/* Each stream is read from its start again. */
void journal_rewind(struct journal *journal);

/* Quick, and no defence against a forger. */
uint64_t digest_of_bytes(uint64_t earlier, const void *bytes, size_t size);

#endif
