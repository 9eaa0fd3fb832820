// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.h"
#include "base/file.h"
#include "base/monotonic.h"
#include "os/procfs.h"
#include "search/input.h"

#define MAX_KEPT (1L << 30)
#define CHUNK 65536
/* The most that any user may give a pipe, by default. A read gets no more at once. */
#define PIPE_SIZE (1 << 20)
/* A writer that is silent for this long is not waited for while threads could run. */
#define PAUSE_MS 100
#define LONGEST_PULL_SECONDS 0.25

struct spool_state {
	off_t size;
	bool is_complete;
	bool is_silent; /* nothing has come since it was last waited for */
};

bool input_open(struct input *input, GError **error)
{
	struct stat file;

	*input = (struct input){ .error = error, .inlet = -1 };
	if (!fstat(STDIN_FILENO, &file) && S_ISREG(file.st_mode)) {
		input->kind = INPUT_FILE;
		input->offset = lseek(STDIN_FILENO, 0, SEEK_CUR);
	} else if (file_is_stream(STDIN_FILENO)) {
		input->kind = INPUT_STREAM;
		input->kept = shared_memory(sizeof(*input->kept));
		input->source = fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0);
		input->spool = memfd_create("ibudget-input", MFD_CLOEXEC);
		if (input->source < 0 || input->spool < 0)
			return fail_errno(error, "keep the program's input");
	}
	return true;
}

void input_close(struct input *input)
{
	if (input->kind != INPUT_STREAM)
		return;
	close(input->source);
	close(input->spool);
	munmap(input->kept, sizeof(*input->kept));
}

bool input_was_piped(const struct input *input)
{
	return input->kind == INPUT_STREAM && input->kept->size;
}

/* Takes what the writer has, up to a pause or a pipeful, and for no longer than a moment. */
static bool pull(struct input *input, int first_pause_ms)
{
	struct pollfd writer = { .fd = input->source, .events = POLLIN };
	double deadline = monotonic_seconds() + LONGEST_PULL_SECONDS;
	struct spool_state *kept = input->kept;
	char chunk[CHUNK];

	for (int pause_ms = first_pause_ms;
	     !kept->is_complete && kept->size < input->offset + PIPE_SIZE &&
	     monotonic_seconds() < deadline;
	     pause_ms = PAUSE_MS) {
		ssize_t size;

		kept->is_silent = poll(&writer, 1, pause_ms) <= 0;
		if (kept->is_silent)
			break;
		size = read(input->source, chunk, sizeof(chunk));
		if (size < 0 || pwrite(input->spool, chunk, size, kept->size) != size)
			return fail_errno(input->error, "keep the program's input");
		kept->size += size;
		kept->is_complete = !size;
		if (kept->size > MAX_KEPT)
			return fail(
				input->error,
				"the program reads more than %ld MiB from a pipe, which each run must get; save that to a file, and add < FILE",
				MAX_KEPT >> 20);
	}
	return true;
}

/* The pipe is filled only when it is empty, so that each run's reads get the same pieces. */
static void fill(struct input *input, int pause_ms)
{
	const struct spool_state *kept = input->kept;

	lockf(input->spool, F_LOCK, 0);
	if (pull(input, kept->is_silent ? 0 : pause_ms)) {
		while (input->offset < kept->size &&
		       splice(input->spool, &input->offset, input->inlet, NULL,
			      kept->size - input->offset, SPLICE_F_NONBLOCK) > 0)
			;
	}
	if (kept->is_complete && input->offset == kept->size) {
		close(input->inlet);
		input->inlet = -1;
	}
	lockf(input->spool, F_ULOCK, 0);
}

static bool is_readable(const struct input *input)
{
	return input->inlet < 0 ||
	       poll(&(struct pollfd){ .fd = STDIN_FILENO, .events = POLLIN }, 1, 0);
}

bool input_feed(struct input *input, int pause_ms)
{
	if (!is_readable(input))
		fill(input, pause_ms);
	return is_readable(input);
}

bool input_connect(struct input *input)
{
	int ends[2] = { -1, -1 };

	if (input->kind != INPUT_STREAM)
		ends[0] = open(input->kind == INPUT_FILE ? PROC_PATH(0, "fd/0") : "/dev/null",
			       O_RDONLY | O_CLOEXEC);
	else if (!pipe2(ends, O_CLOEXEC))
		fcntl(ends[1], F_SETPIPE_SZ, PIPE_SIZE);
	if (ends[0] < 0 || (input->offset > 0 && lseek(ends[0], input->offset, SEEK_SET) < 0) ||
	    dup2(ends[0], STDIN_FILENO) < 0)
		return fail_errno(input->error, "give the program its input");
	input->inlet = ends[1];
	if (input->kind == INPUT_STREAM && (input->kept->size || input->kept->is_complete))
		fill(input, 0);
	return !*input->error;
}

bool input_feed_read(void *input, pid_t tid, int fd)
{
	struct stat file;

	return !stat(PROC_PATH(tid, "fd/%d", fd), &file) && file_is_open_as(&file, STDIN_FILENO) &&
	       input_feed(input, PAUSE_MS);
}
