// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pty.h>
#include <signal.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/error.h"
#include "base/file.h"
#include "cli/stand_ins.h"

/* For the writer of a short input, which has started at the same time as the tool. */
#define WRITER_PATIENCE_MS 100
#define END_OF_FILE_MS 50
#define CHUNK 65536

static bool open_pipe(int ends[2])
{
	if (pipe2(ends, O_CLOEXEC))
		return false;
	fcntl(ends[0], F_SETPIPE_SZ, fcntl(STDIN_FILENO, F_GETPIPE_SZ));
	return true;
}

/* tee() leaves the bytes in the pipe. */
static void peek_at_pipe(struct stand_ins *stand_ins)
{
	bool has_ended = poll(&(struct pollfd){ .fd = STDIN_FILENO }, 1, WRITER_PATIENCE_MS) > 0;
	int ends[2], waiting;
	ssize_t size;

	stand_ins->input = g_byte_array_new();
	if (!open_pipe(ends))
		return;
	size = tee(STDIN_FILENO, ends[1], INT_MAX, SPLICE_F_NONBLOCK);
	g_byte_array_set_size(stand_ins->input, MAX(size, 0));
	stand_ins->has_all_input =
		(size <= 0 || read(ends[0], stand_ins->input->data, size) == size) && has_ended &&
		!ioctl(STDIN_FILENO, FIONREAD, &waiting) && waiting == size;
	close(ends[0]);
	close(ends[1]);
}

void stand_ins_open(struct stand_ins *stand_ins)
{
	struct stat file;

	*stand_ins = (struct stand_ins){ .offset = lseek(STDIN_FILENO, 0, SEEK_CUR),
					 .real = { -1, -1, -1 },
					 .far_ends = { -1, -1, -1 },
					 .done = -1 };
	if (!fstat(STDIN_FILENO, &file) && S_ISFIFO(file.st_mode))
		peek_at_pipe(stand_ins);
	else
		stand_ins->has_all_input = !file_is_stream(STDIN_FILENO) && !isatty(STDIN_FILENO);
}

void stand_ins_close(struct stand_ins *stand_ins)
{
	g_clear_pointer(&stand_ins->input, g_byte_array_unref);
}

void stand_ins_rewind(const struct stand_ins *stand_ins)
{
	if (stand_ins->offset >= 0)
		lseek(STDIN_FILENO, stand_ins->offset, SEEK_SET);
}

/* These return the stand-in or -1, and set @far_end if it has one that has to be served. */
static int like_terminal(int fd, int *far_end)
{
	struct winsize size = { 0 };
	struct termios modes;
	int near_end;

	ioctl(fd, TIOCGWINSZ, &size);
	if (tcgetattr(fd, &modes) || openpty(far_end, &near_end, NULL, &modes, &size))
		return -1;
	fcntl(*far_end, F_SETFD, FD_CLOEXEC);
	fcntl(*far_end, F_SETFL, O_NONBLOCK);
	return near_end;
}

static int like_stream(int fd, bool is_socket, const GByteArray *input, int *far_end)
{
	int ends[2];
	bool is_filled;

	if (is_socket ? socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) : !open_pipe(ends))
		return -1;
	if (fd != STDIN_FILENO) {
		*far_end = ends[0];
		return ends[1];
	}
	fcntl(ends[1], F_SETFL, O_NONBLOCK);
	is_filled = !input || write(ends[1], input->data, input->len) == input->len;
	close(ends[1]);
	if (!is_filled)
		close(ends[0]);
	return is_filled ? ends[0] : -1;
}

/* The size of stdio's buffer goes by the file system. */
static int like_file(int fd)
{
	g_autofree char *link = g_strdup_printf("/proc/self/fd/%d", fd);
	g_autofree char *path = file_read_link(link);
	g_autofree char *directory = g_path_get_dirname(path ?: "/");
	int file = open(directory, O_TMPFILE | O_WRONLY | O_CLOEXEC, 0600);

	return file >= 0 ? file : memfd_create("ibudget", MFD_CLOEXEC);
}

static bool put(struct stand_ins *stand_ins, int fd)
{
	int *far_end = &stand_ins->far_ends[fd], stand_in;
	struct stat file;
	bool is_in_place;

	/* The program finds one that is FD_CLOEXEC closed. */
	if (fcntl(fd, F_GETFD) || fstat(fd, &file))
		return true;
	/* Any other input can be read again. */
	if (fd == STDIN_FILENO && !isatty(fd) && !file_is_stream(fd))
		return true;
	if (isatty(fd))
		stand_in = like_terminal(fd, far_end);
	else if (file_is_stream(fd))
		stand_in = like_stream(fd, S_ISSOCK(file.st_mode), stand_ins->input, far_end);
	else
		stand_in = S_ISREG(file.st_mode) ? like_file(fd) :
						   open("/dev/null", O_WRONLY | O_CLOEXEC);
	if (stand_in < 0)
		return false;
	stand_ins->real[fd] = fcntl(fd, F_DUPFD_CLOEXEC, NR_STREAMS);
	is_in_place = stand_ins->real[fd] >= 0 && dup2(stand_in, fd) >= 0;
	close(stand_in);
	return is_in_place;
}

/* Drops all output, and has whoever reads the terminal come to the end of the file. */
static void *serve(void *context)
{
	const struct stand_ins *stand_ins = context;
	struct pollfd sources[NR_STREAMS + 1] = { [NR_STREAMS] = { .fd = stand_ins->done,
								   .events = POLLIN } };
	char dropped[CHUNK];

	for (int fd = 0; fd < NR_STREAMS; fd++)
		sources[fd] = (struct pollfd){ .fd = stand_ins->far_ends[fd], .events = POLLIN };
	while (!sources[NR_STREAMS].revents) {
		int terminal = sources[STDIN_FILENO].fd;

		if (!poll(sources, ARRAY_SIZE(sources), END_OF_FILE_MS) && terminal >= 0 &&
		    write(terminal, &(char){ CEOF }, 1) < 0)
			continue;
		for (int fd = 0; fd < NR_STREAMS; fd++) {
			if (sources[fd].revents && read(sources[fd].fd, dropped, CHUNK) <= 0)
				sources[fd].fd = -1;
		}
	}
	return NULL;
}

/* The tool takes its signals from a descriptor, so no other thread may get them. */
static bool start_server(struct stand_ins *stand_ins)
{
	sigset_t all, mask;

	stand_ins->done = eventfd(0, EFD_CLOEXEC);
	if (stand_ins->done < 0)
		return false;
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &mask);
	errno = pthread_create(&stand_ins->server, NULL, serve, stand_ins);
	pthread_sigmask(SIG_SETMASK, &mask, NULL);
	if (errno) {
		close(stand_ins->done);
		stand_ins->done = -1;
	}
	return stand_ins->done >= 0;
}

bool stand_ins_put(struct stand_ins *stand_ins, bool hides_output, GError **error)
{
	for (int fd = 0; fd < (hides_output ? NR_STREAMS : 1); fd++) {
		if (!put(stand_ins, fd))
			return fail_errno(error, "hide the input and output of a run");
	}
	return !hides_output || start_server(stand_ins) || fail_errno(error, "start a thread");
}

void stand_ins_remove(struct stand_ins *stand_ins)
{
	if (stand_ins->done >= 0) {
		eventfd_write(stand_ins->done, 1);
		pthread_join(stand_ins->server, NULL);
		close(stand_ins->done);
	}
	stand_ins->done = -1;
	for (int fd = 0; fd < NR_STREAMS; fd++) {
		if (stand_ins->real[fd] >= 0) {
			dup2(stand_ins->real[fd], fd);
			close(stand_ins->real[fd]);
		}
		if (stand_ins->far_ends[fd] >= 0)
			close(stand_ins->far_ends[fd]);
		stand_ins->real[fd] = stand_ins->far_ends[fd] = -1;
	}
}
