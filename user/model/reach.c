// SPDX-License-Identifier: GPL-2.0
#include <fnmatch.h>
#include <sys/msg.h>
#include <sys/sem.h>

#include "base/error.h"
#include "call/polled.h"
#include "model/reach.h"

/* Btrfs and overlayfs give a file one device in a mapping and another in stat(). */
#define ANY_DEVICE ((dev_t)-1)
/* Under cgroup v1, a plain write() to such a file has the kernel signal an eventfd. */
#define CGROUP_EVENTS "/sys/fs/cgroup/memory/cgroup.event_control"
/* Of a row's @other: the argument of semget() that has its flags. */
#define SEMAPHORES 2

static void add_id(GArray *ids, struct file_id id)
{
	g_array_append_val(ids, id);
}

static bool is_foreign(const struct border *border, struct file_id wanted, bool is_mapped)
{
	array_for_each(const struct file_id, id, border->foreign) {
		if (id->inode == wanted.inode &&
		    (id->device == wanted.device || (is_mapped && id->device == ANY_DEVICE)))
			return true;
	}
	return false;
}

static struct file_id id_of(const struct descriptor *descriptor, pid_t tid, int fd)
{
	return descriptor->kind == DESCRIPTOR_FILE ?
		       (struct file_id){ ANY_DEVICE, descriptor->id.inode } :
		       descriptor_identity(descriptor, tid, fd);
}

void border_open(struct border *border, const struct channels *channels, bool is_attached)
{
	pid_t tid = tree_thread(channels->tree, 1)->event.tid;
	g_autoptr(GArray) fds = process_list(PROC_PATH(tid, "fd"));
	struct descriptor descriptor;

	*border = (struct border){
		.tree = channels->tree,
		.channels = channels,
		.foreign = array_new(struct file_id),
		.system_v = g_hash_table_new(NULL, NULL),
		.is_attached = is_attached,
		.has_cgroup_events = !access(CGROUP_EVENTS, F_OK),
		.lends_descriptors = !fds,
	};
	if (!fds)
		return;
	array_for_each(const int, fd, fds) {
		descriptor_look(&descriptor, tid, *fd);
		if (descriptor.kind != DESCRIPTOR_FILE || descriptor.is_unlinked)
			add_id(border->foreign, id_of(&descriptor, tid, *fd));
		border->has_ring |= !strcmp(descriptor.link, "anon_inode:[io_uring]");
	}
	border->nr_inherited = border->foreign->len;
}

void border_close(struct border *border)
{
	g_array_unref(border->foreign);
	g_hash_table_unref(border->system_v);
}

/* A queue's name has no directory. */
static bool is_queue(const struct descriptor *descriptor)
{
	return descriptor->kind == DESCRIPTOR_FILE && !strchr(descriptor->link + 1, '/');
}

/* A copy that pidfd_getfd() has made is no new open file, so the module does not know of it. */
static void look_at_stranger(GArray *ids, pid_t pid)
{
	g_autoptr(GArray) fds = process_list(PROC_PATH(pid, "fd"));
	struct descriptor descriptor;
	struct mapping mapping;
	struct proc_file maps;

	if (!fds)
		return;
	array_for_each(const int, fd, fds) {
		descriptor_look(&descriptor, pid, *fd);
		if (descriptor.kind == DESCRIPTOR_PIPE || descriptor.kind == DESCRIPTOR_EVENTFD ||
		    descriptor.is_unlinked || is_queue(&descriptor))
			add_id(ids, id_of(&descriptor, pid, *fd));
	}
	for (maps = mappings_open(pid); mappings_next(&maps, &mapping);) {
		if (mapping.is_shared)
			add_id(ids, mapping.id);
	}
	procfs_close(&maps);
}

void border_look_at_strangers(struct border *border)
{
	g_autoptr(GArray) pids = process_list("/proc");

	if (!pids) {
		fail_errno(border->tree->memory.error, "list /proc");
		return;
	}
	g_array_set_size(border->foreign, border->nr_inherited);
	array_for_each(const int, pid, pids) {
		if (!tree_knows_id(border->tree, *pid))
			look_at_stranger(border->foreign, *pid);
	}
}

bool border_knows_descriptors(const struct border *border)
{
	return !border->is_attached && !border->lends_descriptors && !border->has_ring;
}

static enum waker reach_of_set(const struct border *border, const struct thread *thread, int set)
{
	bool is_partial;
	g_autoptr(GArray) fds = polled_by_set(thread, set, &is_partial);
	enum waker widest = is_partial ? WAKER_UNKNOWN : WAKER_INSIDE;

	array_for_each(const int, fd, fds)
		widest = MAX(widest, reach_of_descriptor(border, thread, *fd));
	return widest;
}

static enum waker reach_of_anonymous(const struct border *border, const struct thread *thread,
				     int fd, const char *link)
{
	if (!strcmp(link, "anon_inode:[signalfd]"))
		return WAKER_SIGNAL;
	if (!strcmp(link, "anon_inode:[eventpoll]"))
		return reach_of_set(border, thread, fd);
	if (!strcmp(link, "anon_inode:[userfaultfd]"))
		return WAKER_INSIDE;
	if (strstr(link, "pidfd") &&
	    tree_knows_id(border->tree,
			  procfs_number(PROC_PATH(thread->event.tid, "fdinfo/%d", fd), "Pid:", 10)))
		return WAKER_INSIDE;
	return WAKER_OUTSIDE;
}

/* Whatever the tree has done with it since. */
static enum waker reach_of_file(const struct border *border, const struct thread *thread, int fd)
{
	struct descriptor file;

	descriptor_look(&file, thread->event.tid, fd);
	if (file.kind == DESCRIPTOR_FILE || file.kind == DESCRIPTOR_HIDDEN)
		return file.kind == DESCRIPTOR_FILE ? WAKER_READER : WAKER_UNKNOWN;
	/* It is closed if another thread has done that after the wait began. */
	if (file.kind == DESCRIPTOR_SINK || file.kind == DESCRIPTOR_CLOSED)
		return WAKER_INSIDE;
	if (file.kind == DESCRIPTOR_ANONYMOUS && !border->is_attached &&
	    !channel_brings_input(channel_of(border->channels, thread, fd)))
		return reach_of_anonymous(border, thread, fd, file.link);
	if (is_foreign(border, id_of(&file, thread->event.tid, fd), false))
		return WAKER_OUTSIDE;
	if (file.kind == DESCRIPTOR_EVENTFD)
		return border->has_cgroup_events ? WAKER_UNKNOWN : WAKER_INSIDE;
	return file.kind == DESCRIPTOR_PIPE && !memory_is_shared(&thread->memory, fd, 0) ?
		       WAKER_INSIDE :
		       WAKER_OUTSIDE;
}

static enum waker reach_of_channel(const struct border *border, const struct thread *thread, int fd,
				   const struct channel *channel)
{
	switch (channel ? channel->kind : CHANNEL_NONE) {
	case CHANNEL_RANDOM:
	case CHANNEL_TIMER:
	case CHANNEL_PAIR:
		return WAKER_INSIDE;
	case CHANNEL_EPOLL:
	case CHANNEL_MIXED:
		return reach_of_set(border, thread, fd);
	case CHANNEL_LOCAL:
	case CHANNEL_SOCKET:
		if (channel->peers == PEERS_OUTSIDE)
			return WAKER_OUTSIDE;
		return channel->peers && !channel->is_public ? WAKER_INSIDE : WAKER_VISITOR;
	default:
		return reach_of_file(border, thread, fd);
	}
}

enum waker reach_of_descriptor(const struct border *border, const struct thread *thread, int fd)
{
	enum waker waker =
		reach_of_channel(border, thread, fd, channel_of(border->channels, thread, fd));

	return border_knows_descriptors(border) ? waker : MAX(waker, WAKER_UNKNOWN);
}

enum waker reach_of_queue(const struct border *border, const struct thread *thread, int fd)
{
	struct descriptor queue;

	descriptor_look(&queue, thread->event.tid, fd);
	if (!border_knows_descriptors(border) || channel_of(border->channels, thread, fd) ||
	    is_foreign(border, id_of(&queue, thread->event.tid, fd), false))
		return WAKER_UNKNOWN;
	return queue.is_unlinked ? WAKER_INSIDE : WAKER_VISITOR;
}

static bool is_called(const struct mapping *mapping, const char *pattern)
{
	return !fnmatch(pattern, mapping->path, 0);
}

enum waker reach_of_memory(struct border *border, const struct thread *thread, uint64_t address)
{
	struct proc_file maps __cleanup(procfs_close) = mappings_open(thread->event.tid);
	struct mapping mapping;

	if (!mappings_find(&maps, address, &mapping))
		return WAKER_UNKNOWN;
	/* The kernel makes a private copy of the page first, if it may. */
	if (!mapping.is_shared && (mapping.is_writable || !mapping.id.inode))
		return WAKER_INSIDE;
	/* No such mapping outlives an exec. */
	if (is_called(&mapping, "/dev/zero (deleted)") || is_called(&mapping, "\\[anon_shmem:*") ||
	    is_called(&mapping, "/anon_hugepage (deleted)")) {
		if (border->is_attached)
			return WAKER_UNKNOWN;
	} else if (!mapping.is_shared || !border_knows_descriptors(border) ||
		   is_foreign(border, mapping.id, true)) {
		return WAKER_UNKNOWN;
	}
	border->has_waited_in_file = true;
	/* Once a file has no name, nobody comes to it who did not have it by then. */
	if (is_called(&mapping, "/SYSV*"))
		return WAKER_VISITOR;
	if (!memory_is_shared(&thread->memory, -1, mapping.start))
		return WAKER_INSIDE;
	/* A named semaphore is made under another name, which then goes. */
	return !is_called(&mapping, "* (deleted)") || is_called(&mapping, "/dev/shm/sem.*") ?
		       WAKER_VISITOR :
		       WAKER_UNKNOWN;
}

static void *system_v_key(const struct call *call, long id)
{
	return GSIZE_TO_POINTER(2 * (unsigned long)(int)id + (call->syscall->other == SEMAPHORES));
}

enum waker reach_of_system_v(const struct border *border, const struct call *call)
{
	return GPOINTER_TO_UINT(g_hash_table_lookup(border->system_v, system_v_key(call, (long)call->args[0]))) ?:
		       WAKER_UNKNOWN;
}

void system_v_decide(const struct call *call)
{
	key_t key = (key_t)call->args[0];

	if (key == IPC_PRIVATE ||
	    (call->syscall->other == SEMAPHORES ? semget(key, 0, 0) : msgget(key, 0)) < 0)
		call->request->flags |= IBUDGET_F_BEHIND;
}

void system_v_note(struct border *border, const struct call *call, long result)
{
	g_hash_table_insert(border->system_v, system_v_key(call, result),
			    GUINT_TO_POINTER((key_t)call->args[0] == IPC_PRIVATE ? WAKER_INSIDE :
										   WAKER_VISITOR));
}
