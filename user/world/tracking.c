// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <sys/epoll.h>
#include <sys/socket.h>

#include "call/buffers.h"
#include "world/questions.h"
#include "world/sockets.h"
#include "world/tracking.h"

#define SOCKET_TYPE_BITS 0xf

/* A replay's stdout and stderr are the user's to see. Any other socket leads to a peer. */
static void inherit(struct channels *channels, const struct inherited *one)
{
	struct channel *channel = channels_add(channels, tree_thread(channels->tree, 1), one->fd,
					       CHANNEL_INHERITED, one->name);

	channel->echoes = !one->is_socket || one->fd == STDOUT_FILENO || one->fd == STDERR_FILENO;
}

void tracking_start(struct channels *channels, struct journal *journal, const GArray *recorded)
{
	pid_t tid = tree_thread(channels->tree, 1)->event.tid;
	g_autoptr(GArray) fds = recorded ? NULL : process_list(PROC_PATH(tid, "fd"));
	struct descriptor descriptor;

	for (size_t i = 0; recorded && i < recorded->len; i++)
		inherit(channels, &g_array_index(recorded, struct inherited, i));
	for (size_t i = 0; fds && i < fds->len; i++) {
		struct inherited one = { .fd = g_array_index(fds, int, i) };
		g_autofree char *name = NULL;

		descriptor_look(&descriptor, tid, one.fd);
		name = descriptor_name(&descriptor);
		one.is_socket = descriptor.kind == DESCRIPTOR_SOCKET;
		g_strlcpy(one.name, name, sizeof(one.name));
		inherit(channels, &one);
		if (journal)
			journal_put(journal, STREAM_DESCRIPTORS, &one, sizeof(one));
	}
}

static bool duplicates(const struct call *call)
{
	enum effect effect = call->syscall->effect;
	unsigned int command = call->args[1];

	return effect == EFFECT_DUP || effect == EFFECT_DUP_TO ||
	       (effect == EFFECT_FCNTL && (command == F_DUPFD || command == F_DUPFD_CLOEXEC));
}

/* What a set within a set will come to watch cannot be known. */
static void control_set(struct channels *channels, const struct call *call, struct channel *set)
{
	const struct channel *member = channel_of(channels, call->thread, call_fd(call, 2));
	void *key = GINT_TO_POINTER(call_fd(call, 2) + 1);

	if (!set || (set->kind != CHANNEL_EPOLL && set->kind != CHANNEL_MIXED))
		return;
	if (member && member->kind >= CHANNEL_EPOLL && !member->is_live) {
		channels->newly_mixed = set->kind == CHANNEL_EPOLL && call->request ? set : NULL;
		set->kind = CHANNEL_MIXED;
	}
	set->members = set->members ?: g_hash_table_new(NULL, NULL);
	if ((int)call->args[1] == EPOLL_CTL_DEL)
		g_hash_table_remove(set->members, key);
	else
		g_hash_table_add(set->members, key);
}

static void pass_on(struct channels *channels, const struct call *call,
		    void (*pass)(struct channels *, const struct thread *, int))
{
	g_autoptr(GArray) fds = message_descriptors(call, call->args[1]);

	array_for_each(const int, fd, fds)
		pass(channels, call->thread, *fd);
}

static bool passes_within(const struct call *call, const struct channel *channel)
{
	return call->syscall->opening == OPENING_MESSAGE && !channel_brings_input(channel);
}

void tracking_decide(struct channels *channels, const struct call *call)
{
	struct channel *channel = channel_of(channels, call->thread, call_fd(call, 0));
	enum effect effect = call->syscall->effect;
	bool looks_behind = effect == EFFECT_CLOSE_RANGE || effect == EFFECT_SOCKET ||
			    effect == EFFECT_SOCKET_PAIR || effect == EFFECT_EPOLL_CREATE ||
			    effect == EFFECT_TIMERFD_CREATE;

	if (call->syscall->wait == WAIT_EPOLL)
		channels->has_inside_waits |= channel && channel->kind == CHANNEL_EPOLL;
	else if (effect == EFFECT_CLOSE)
		channels_put(channels, call->thread, call_fd(call, 0), NULL);
	else if (effect == EFFECT_EPOLL_CONTROL)
		control_set(channels, call, channel);
	else if (duplicates(call))
		looks_behind = channel || (effect == EFFECT_DUP_TO &&
					   channel_of(channels, call->thread, call_fd(call, 1)));
	else if (passes_within(call, channel) && call->syscall->use == USE_READ)
		/* A channel may be sent only once the call has begun to wait. */
		looks_behind = message_has_control_data(call);
	else if (passes_within(call, channel))
		pass_on(channels, call, channels_send);
	if (looks_behind)
		call->request->flags |= IBUDGET_F_BEHIND;
}

/* To write to a file of its own in /proc changes the process, and so has to be real. */
static enum channel_kind kind_of_file(const struct descriptor *file, const struct path *path)
{
	bool is_in_proc = g_str_has_prefix(file->link, "/proc/");

	if (!path_is_special(file->link) || (is_in_proc && g_str_has_suffix(file->link, "/mem")) ||
	    (is_in_proc && g_ascii_isdigit(file->link[strlen("/proc/")]) &&
	     path->touch >= TOUCH_CHANGE))
		return CHANNEL_NONE;
	return CHANNEL_KERNEL;
}

static struct making look_at_opened(const struct channels *channels, const struct call *call,
				    const struct descriptor *file)
{
	const struct channel *same;
	g_autofree char *full = NULL;
	struct path path;

	path_of(call, 0, &path);
	full = path_in_full(call->thread, &path);
	same = channel_of(channels, call->thread, full ? path_as_descriptor(full) : -1);
	if (channel_brings_input(same))
		return (struct making){ same->kind,
					.echoes = same->echoes && path.touch >= TOUCH_CHANGE };
	switch (file->kind) {
	case DESCRIPTOR_RANDOM:
		return (struct making){ .kind = CHANNEL_RANDOM };
	case DESCRIPTOR_FILE:
		return (struct making){ .kind = kind_of_file(file, &path) };
	case DESCRIPTOR_DEVICE:
		if (!strcmp(file->link, "/dev/fuse") || !strcmp(file->link, "/dev/userfaultfd"))
			return (struct making){ .is_served = true };
		return (struct making){ .kind = CHANNEL_DEVICE };
	default:
		return (struct making){ .kind = file->kind == DESCRIPTOR_FIFO ? CHANNEL_DEVICE :
										CHANNEL_NONE };
	}
}

struct making tracking_look(const struct channels *channels, const struct call *call, int fd,
			    char **name)
{
	const struct channel *socket = channel_of(channels, call->thread, call_fd(call, 0));
	enum effect effect = call->syscall->effect;
	struct descriptor file;

	descriptor_look(&file, call->thread->event.tid, fd);
	*name = descriptor_name(&file);
	if (call->syscall->wait == WAIT_OPEN)
		return look_at_opened(channels, call, &file);
	if (effect == EFFECT_WATCH || call_opens_a_terminal(call))
		return (struct making){ .kind = CHANNEL_DEVICE };
	if (effect != EFFECT_SOCKET && socket && socket->kind == CHANNEL_LOCAL &&
	    sockets_is_pair(call->thread, channels->tree, fd))
		return (struct making){ .kind = CHANNEL_PAIR };
	return (struct making){ .kind = CHANNEL_SOCKET };
}

static void add_own(struct channels *channels, const struct call *call, int fd)
{
	struct vtime *vtime = channels->timers->vtime;
	const struct thread *thread = call->thread;
	int pair[2];

	switch (call->syscall->effect) {
	case EFFECT_SOCKET:
		channels_add(channels, thread, fd, CHANNEL_LOCAL, NULL);
		break;
	case EFFECT_SOCKET_PAIR:
		for (size_t i = call_take(call, call->args[3], pair, sizeof(pair)) ? 2 : 0; i--;)
			channels_add(channels, thread, pair[i], CHANNEL_PAIR, NULL);
		break;
	case EFFECT_EPOLL_CREATE:
		channels_add(channels, thread, fd, CHANNEL_EPOLL, NULL);
		break;
	case EFFECT_TIMERFD_CREATE:
		if (!vtime->is_counted)
			channels_add(channels, thread, fd, CHANNEL_TIMER, NULL)->timer =
				timers_add_file(channels->timers,
						vclock_of(vtime, thread, (clockid_t)call->args[0]));
		break;
	case EFFECT_CLOSE_RANGE:
		channels_prune(channels, thread);
		break;
	default:
		break;
	}
}

struct channel *tracking_finish(struct channels *channels, const struct call *call, long result,
				struct making making, const char *name)
{
	struct channel *first = channel_of(channels, call->thread, call_fd(call, 0)), *made;
	enum effect effect = call->syscall->effect;

	if (duplicates(call))
		channels_put(channels, call->thread, (int)result, first);
	else if (passes_within(call, first) && call->syscall->use == USE_READ)
		pass_on(channels, call, channels_receive);
	else if (!making.kind)
		add_own(channels, call, (int)result);
	if (!making.kind || (effect == EFFECT_CONNECT && !first))
		return NULL;
	if (effect == EFFECT_CONNECT) {
		first->kind = making.kind;
		first->peers = making.kind == CHANNEL_PAIR ? PEERS_INSIDE : PEERS_OUTSIDE;
		channels_note_change(channels);
		return first;
	}
	made = channels_add(channels, call->thread, (int)result, making.kind, name);
	made->echoes = making.echoes;
	if (effect == EFFECT_SOCKET)
		made->type = (int)call->args[1] & SOCKET_TYPE_BITS;
	if (effect == EFFECT_ACCEPT && first)
		sockets_note_accepted(first, made, call->thread, (int)result);
	return made;
}
