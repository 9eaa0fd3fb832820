// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <unistd.h>

#include "base/file.h"
#include "cli/exit.h"
#include "cli/report/report.h"
#include "cli/report/stream.h"

#define PATIENCE_MS 1000

void stream_open(struct stream *stream, const struct target *target)
{
	stream->target = target;
	stream->can_block = file_is_stream(report_descriptor()) || isatty(report_descriptor());
	/* A pipe takes this much without waiting once it polls ready, and never splits it. */
	stream->chunk = stream->can_block ? PIPE_BUF : sizeof(stream->buffer);
	stream->broken = false;
	stream->used = 0;
}

/* Returns false if the user has asked the tool to end, and the reader is not keeping up. */
static bool await_reader(struct stream *stream)
{
	struct pollfd sources[] = { { .fd = report_descriptor(), .events = POLLOUT },
				    { .fd = -1 } };

	while (stream->can_block && !sources[0].revents) {
		int ready = signals_poll(&tool_signals, stream->target->child, sources,
					 tool_signals.is_asked_to_end ? PATIENCE_MS : -1);

		if (ready < 0)
			report_fail();
		if (!ready)
			return false;
	}
	return true;
}

static void write_all(struct stream *stream, const char *bytes, size_t size)
{
	if (size)
		report_begin();
	while (size && !stream->broken) {
		ssize_t written;

		stream->broken = !await_reader(stream);
		if (stream->broken)
			return;
		written = write(report_descriptor(), bytes, size);
		if (written >= 0) {
			bytes += written;
			size -= written;
		} else if (errno == EPIPE || errno == ECONNRESET) {
			stream->broken = true;
		} else if (errno != EAGAIN) {
			report_fail();
		}
	}
}

void stream_flush(struct stream *stream)
{
	write_all(stream, stream->buffer, stream->used);
	stream->used = 0;
}

void stream_write(struct stream *stream, const char *head, size_t head_size, const char *tail,
		  size_t tail_size)
{
	if (stream->used + head_size + tail_size > stream->chunk)
		stream_flush(stream);
	if (head_size + tail_size > sizeof(stream->buffer)) {
		write_all(stream, head, head_size);
		write_all(stream, tail, tail_size);
		return;
	}
	memcpy(mempcpy(stream->buffer + stream->used, head, head_size), tail, tail_size);
	stream->used += head_size + tail_size;
}
