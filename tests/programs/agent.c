// SPDX-License-Identifier: GPL-2.0
/*
 * Runs commands in the guest for tests/system/guest.py, so that one boot serves many tests.
 * Streams are memory files: a command may leave children behind without holding up its reply.
 *
 * BUILD: -static
 */
#include <grp.h>
#include <poll.h>
#include <signal.h>
#include <stdint.h>
#include <sys/mman.h>
#include <sys/personality.h>
#include <sys/pidfd.h>
#include <sys/wait.h>

#include "check.h"

/* Followed by the arguments, each ending in a NUL, and then by stdin. */
struct request {
	uint32_t uid;
	uint32_t timeout_ms;
	uint32_t fixed_addresses;
	uint32_t args_size;
	uint32_t stdin_size;
};

/* Followed by stdout and stderr. */
struct reply {
	uint32_t wait_status;
	uint32_t timed_out;
	uint32_t stdout_size;
	uint32_t stderr_size;
};

static void copy(FILE *from, FILE *to, size_t size)
{
	while (size--)
		CHECK(putc_unlocked(getc_unlocked(from), to) != EOF);
	CHECK(!fflush(to));
}

static void execute(const struct request *request, char *args, FILE *const streams[3])
{
	char **argv = calloc(request->args_size + 1, sizeof(*argv));

	for (size_t at = 0, i = 0; at < request->args_size; at += strlen(args + at) + 1)
		argv[i++] = args + at;
	CHECK(argv[0]);
	for (int fd = 0; fd < 3; fd++)
		SYS(dup2(fileno(streams[fd]), fd));
	if (request->fixed_addresses)
		SYS(personality(ADDR_NO_RANDOMIZE));
	SYS(setsid());
	SYS(setgroups(0, NULL));
	SYS(setgid(request->uid));
	SYS(setuid(request->uid));
	execvp(argv[0], argv);
	err(127, "%s", argv[0]);
}

static void serve(const struct request *request)
{
	char *args = malloc(request->args_size);
	struct pollfd child = { .events = POLLIN };
	struct reply reply;
	FILE *streams[3];
	int status;
	pid_t pid;

	for (int fd = 0; fd < 3; fd++)
		streams[fd] = fdopen(SYS(memfd_create("stream", MFD_CLOEXEC)), "r+");
	CHECK(fread(args, request->args_size, 1, stdin) == 1);
	copy(stdin, streams[0], request->stdin_size);
	rewind(streams[0]);

	pid = SYS(fork());
	if (!pid)
		execute(request, args, streams);
	child.fd = SYS(pidfd_open(pid, 0));
	reply.timed_out = !SYS(poll(&child, 1, request->timeout_ms));
	if (reply.timed_out)
		kill(-pid, SIGKILL);
	SYS(waitpid(pid, &status, 0));

	reply.wait_status = status;
	reply.stdout_size = SYS(lseek(fileno(streams[1]), 0, SEEK_END));
	reply.stderr_size = SYS(lseek(fileno(streams[2]), 0, SEEK_END));
	CHECK(fwrite(&reply, sizeof(reply), 1, stdout) == 1);
	rewind(streams[1]);
	copy(streams[1], stdout, reply.stdout_size);
	rewind(streams[2]);
	copy(streams[2], stdout, reply.stderr_size);

	for (int fd = 0; fd < 3; fd++)
		fclose(streams[fd]);
	close(child.fd);
	free(args);
}

int main(void)
{
	struct request request;

	/* A shell that starts this in the background leaves these ignored. */
	signal(SIGINT, SIG_DFL);
	signal(SIGQUIT, SIG_DFL);
	SYS(write(STDOUT_FILENO, "+", 1));
	while (fread(&request, sizeof(request), 1, stdin) == 1 && request.args_size)
		serve(&request);
	return 0;
}
