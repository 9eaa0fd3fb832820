/* SPDX-License-Identifier: GPL-2.0 */
/* A report of very many lines, to a reader that may be slow or leave. */
#ifndef IBUDGET_CLI_REPORT_STREAM_H
#define IBUDGET_CLI_REPORT_STREAM_H

#include "target/target.h"

#define STREAM_BUFFER_SIZE 65536

struct stream {
	const struct target *target; /* gets the signals that come during a wait for the reader */
	size_t chunk; /* the most to write at once */
	bool can_block;
	bool broken; /* nothing more can be written */
	size_t used;
	char buffer[STREAM_BUFFER_SIZE];
};

/* After report_open(). */
void stream_open(struct stream *stream, const struct target *target);
/* A line, in two parts. */
void stream_write(struct stream *stream, const char *head, size_t head_size, const char *tail,
		  size_t tail_size);
void stream_flush(struct stream *stream);

#endif
