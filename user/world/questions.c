// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include "base/number.h"
#include "call/polled.h"
#include "call/buffers.h"
#include "format/journal.h"
#include "world/questions.h"

/* Of what a call sends, only the start is compared. */
#define MOST_DIGESTED 1024

static bool is_under(const char *full, const char *directory)
{
	return g_str_has_prefix(full, directory) && strchr("/", full[strlen(directory)]);
}

bool path_is_special(const char *full)
{
	return is_under(full, "/proc") || is_under(full, "/sys") ||
	       (is_under(full, "/dev") && !is_under(full, "/dev/shm"));
}

int path_as_descriptor(const char *full)
{
	static const char *const streams[] = { "/dev/stdin", "/dev/stdout", "/dev/stderr" };
	int fd;

	for (fd = 0; fd < (int)ARRAY_SIZE(streams); fd++) {
		if (!strcmp(full, streams[fd]))
			return fd;
	}
	if ((is_under(full, "/dev/fd") || is_under(full, "/proc/self/fd") ||
	     is_under(full, "/proc/thread-self/fd")) &&
	    number_parse_id(strstr(full, "/fd") + strlen("/fd") + !g_str_has_suffix(full, "/fd"),
			    &fd))
		return fd;
	return -1;
}

bool call_is_autobind(const struct call *call)
{
	return call->syscall->effect == EFFECT_BIND &&
	       (socklen_t)call->args[2] == sizeof(sa_family_t);
}

bool call_opens_a_terminal(const struct call *call)
{
	return call->syscall->effect == EFFECT_IOCTL && (unsigned int)call->args[1] == TIOCGPTPEER;
}

/* The table of descriptors is real in a replay too. */
static bool is_about_the_number(const struct call *call)
{
	unsigned int command = call->args[1];

	if (call->syscall->effect == EFFECT_IOCTL)
		return command == FIOCLEX || command == FIONCLEX;
	return call->syscall->effect == EFFECT_FCNTL &&
	       (command == F_DUPFD || command == F_DUPFD_CLOEXEC || command == F_GETFD ||
		command == F_SETFD);
}

static struct question about(const struct channel *channel, int fd, bool takes_data)
{
	bool is_inherited = channel->kind == CHANNEL_INHERITED;
	bool is_minor = channel->kind == CHANNEL_KERNEL || (is_inherited && !takes_data);

	return (struct question){ .is_asked = !channel->is_live,
				  .is_minor = is_minor,
				  .may_go_live = is_minor && is_inherited,
				  .is_needed = !is_minor,
				  .fd = fd };
}

static struct question of_descriptor(const struct channels *channels, const struct call *call)
{
	const struct channel *channel = channel_of(channels, call->thread, call_fd(call, 0));
	const struct syscall *syscall = call->syscall;

	if (!channel_brings_input(channel) || is_about_the_number(call))
		return (struct question){ 0 };
	/* It may yet get a peer in the tree, and so has to be real. */
	if (channel->kind == CHANNEL_LOCAL && syscall->use == USE_CONTROL &&
	    !call_is_autobind(call))
		return (struct question){ 0 };
	if (channel->kind == CHANNEL_MIXED && syscall->effect != EFFECT_EPOLL_CONTROL &&
	    syscall->wait != WAIT_EPOLL)
		return (struct question){ 0 };
	return about(channel, call_fd(call, 0), syscall->use == USE_READ);
}

static struct question of_many(const struct channels *channels, const struct call *call)
{
	struct question question = { 0 };
	bool is_partial;
	g_autoptr(GArray) fds = polled_by_call(call, &is_partial);

	array_for_each(const int, fd, fds) {
		const struct channel *channel = channel_of(channels, call->thread, *fd);

		if (channel_brings_input(channel) && !channel->is_live &&
		    (!question.is_asked || question.may_go_live))
			question = about(channel, -1, false);
	}
	return question;
}

/* A program goes on to open what these lead to, so it has to learn where that is now. */
static bool asks_where_it_is(const struct call *call)
{
	static const char *const names[] = { "self", "thread-self", "exe", "cwd", NULL };
	struct path path;

	return (call->syscall->flags & SYSCALL_READS_LINK) && path_of(call, 0, &path) &&
	       is_under(path.text, "/proc") && g_strv_contains(names, strrchr(path.text, '/') + 1);
}

static struct question of_fact(const struct channels *channels, const struct call *call)
{
	const struct syscall *syscall = call->syscall;
	int fd = syscall->flags & (SYSCALL_ON_DESCRIPTOR | SYSCALL_AT) ? call_fd(call, 0) : -1;
	const struct channel *channel = channel_of(channels, call->thread, fd);

	if ((!syscall->effect && syscall->other && call->args[syscall->other]) ||
	    asks_where_it_is(call))
		return (struct question){ 0 };
	return (struct question){
		.is_asked = true,
		.is_minor = true,
		.may_go_live = !channel || channel->kind < CHANNEL_KERNEL || channel->is_live,
		.fd = MAX(fd, -1),
	};
}

static struct question of_open(const struct channels *channels, const struct call *call,
			       const char *full)
{
	mode_t type;

	if (!full || !strcmp(full, "/dev/null"))
		return (struct question){ 0 };
	if (path_is_special(full))
		return (struct question){ true, true, true, .fd = -1 };
	type = channels->has_served_files ? 0 : descriptor_type_of(call->thread->event.tid, full);
	return (struct question){ S_ISFIFO(type) || S_ISCHR(type), .is_needed = true, .fd = -1 };
}

struct question question_of(const struct channels *channels, const struct call *call,
			    const char *full)
{
	const struct syscall *syscall = call->syscall;

	if (syscall->use == USE_FACT)
		return of_fact(channels, call);
	if (syscall->use || syscall->wait == WAIT_EPOLL)
		return of_descriptor(channels, call);
	if (syscall->wait >= WAIT_POLL)
		return of_many(channels, call);
	if (syscall->wait == WAIT_OPEN)
		return of_open(channels, call, full);
	return (struct question){ syscall->effect == EFFECT_WATCH ||
					  (syscall->effect == EFFECT_SOCKET &&
					   (int)call->args[0] != AF_UNIX),
				  .is_needed = true, .fd = -1 };
}

static uint64_t digest_of_sent(const struct call *call)
{
	g_autoptr(GArray) spans = array_new(struct span);
	char start[MOST_DIGESTED];
	size_t taken = 0, total = 0;

	buffers_sent(call, spans);
	array_for_each(const struct span, span, spans) {
		size_t piece = MIN(span->size, sizeof(start) - taken);

		total += span->size;
		taken += piece && call_take(call, span->address, start + taken, piece) ? piece : 0;
	}
	return digest_of_bytes(total, start, taken);
}

uint32_t question_digest(const struct channels *channels, const struct call *call,
			 const struct path *path)
{
	const struct syscall *syscall = call->syscall;
	const struct channel *channel = channel_of(channels, call->thread, call_fd(call, 0));

	if (path)
		return digest_of_bytes(0, path->text, strlen(path->text));
	if (syscall->effect == EFFECT_IOCTL || syscall->effect == EFFECT_FCNTL)
		return call->args[1];
	if (syscall->effect == EFFECT_EPOLL_CONTROL)
		return call->args[2] << 2 | (call->args[1] & 3);
	return syscall->in.extent && channel && !channel->echoes ? digest_of_sent(call) : 0;
}

char *question_describe(long nr, int fd)
{
	g_autofree char *name = call_name(nr);

	return fd < 0 ? g_steal_pointer(&name) : g_strdup_printf("%s on descriptor %d", name, fd);
}
