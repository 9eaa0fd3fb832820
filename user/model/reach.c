// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <fnmatch.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/uio.h>
#include <sys/un.h>
#include <unistd.h>

#include "base/error.h"
#include "model/reach.h"
#include "proc/descriptor.h"

/* Btrfs and overlayfs give a file one device in a mapping and another in stat(). */
#define ANY_DEVICE ((dev_t)-1)
/* All eventfds have one inode, so they go by a number of their own. */
#define EVENTFD_DEVICE ((dev_t)-2)
/* Under cgroup v1, a plain write() to such a file has the kernel signal an eventfd. */
#define CGROUP_EVENTS "/sys/fs/cgroup/memory/cgroup.event_control"
/* The type of the ioctls for terminals, and of those that any descriptor takes. */
#define TERMINAL_IOCTLS 'T'
/* Of those that have the kernel write to a pipe. */
#define WATCH_QUEUE_IOCTLS 'W'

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
	if (descriptor->kind == DESCRIPTOR_EVENTFD)
		return (struct file_id){ EVENTFD_DEVICE,
					 procfs_number(PROC_PATH(tid, "fdinfo/%d", fd),
						       "eventfd-id:", 10) };
	return (struct file_id){ descriptor->is_unlinked ? ANY_DEVICE : descriptor->id.device,
				 descriptor->id.inode };
}

void border_open(struct border *border, const struct tree *tree, bool is_attached)
{
	pid_t tid = tree_thread(tree, 1)->event.tid;
	g_autoptr(GArray) fds = process_list(PROC_PATH(tid, "fd"));
	struct descriptor descriptor;

	*border = (struct border){
		.tree = tree,
		.foreign = array_new(struct file_id),
		.is_attached = is_attached,
		.has_cgroup_events = !access(CGROUP_EVENTS, F_OK),
		.lends_descriptors = !fds,
	};
	if (!fds)
		return;
	array_for_each(const int, fd, fds) {
		descriptor_look(&descriptor, tid, *fd);
		add_id(border->foreign, id_of(&descriptor, tid, *fd));
		border->has_ring |= !strcmp(descriptor.link, "anon_inode:[io_uring]");
	}
	border->nr_inherited = border->foreign->len;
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
		    descriptor.is_unlinked)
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

static bool descriptors_are_known(const struct border *border)
{
	return !border->is_attached && !border->lends_descriptors && !border->has_ring;
}

/* Only the ends of a socketpair() have a peer while neither has a name. */
static bool is_own_pair(const struct tree *tree, int socket)
{
	struct sockaddr_un own = { 0 }, peer;
	socklen_t own_size = sizeof(own), peer_size = sizeof(peer);
	struct ucred maker;
	socklen_t maker_size = sizeof(maker);

	return !getsockname(socket, (struct sockaddr *)&own, &own_size) &&
	       own.sun_family == AF_UNIX && own_size == sizeof(sa_family_t) &&
	       !getpeername(socket, (struct sockaddr *)&peer, &peer_size) &&
	       peer_size == sizeof(sa_family_t) &&
	       !getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &maker, &maker_size) &&
	       tree_knows_id(tree, maker.pid);
}

static enum reach reach_of_socket(const struct border *border, const struct thread *thread, int fd)
{
	bool is_own;
	int socket;

	/* With no other way to come by one, it is an end of the tree's own pair. */
	if (!border->opened_socket && descriptors_are_known(border))
		return REACH_INSIDE;
	socket = descriptor_borrow_socket(&thread->event, fd);
	if (socket < 0)
		return border->opened_socket ? REACH_OUTSIDE : REACH_UNKNOWN;
	is_own = is_own_pair(border->tree, socket);
	close(socket);
	return is_own ? REACH_INSIDE : REACH_OUTSIDE;
}

/* Whatever the tree has done with it since. */
static enum reach reach_by_origin(const struct border *border, const struct thread *thread, int fd,
				  const struct descriptor *descriptor)
{
	if (is_foreign(border, id_of(descriptor, thread->event.tid, fd), false))
		return REACH_OUTSIDE;
	switch (descriptor->kind) {
	case DESCRIPTOR_SOCKET:
		return reach_of_socket(border, thread, fd);
	case DESCRIPTOR_EVENTFD:
		return border->has_cgroup_events ? REACH_UNKNOWN : REACH_INSIDE;
	case DESCRIPTOR_PIPE:
		return memory_is_shared(&thread->memory, fd, 0) ? REACH_OUTSIDE : REACH_INSIDE;
	default:
		return REACH_OUTSIDE;
	}
}

enum reach reach_of_descriptor(const struct border *border, const struct thread *thread, int fd)
{
	struct descriptor descriptor;
	enum reach reach;

	descriptor_look(&descriptor, thread->event.tid, fd);
	switch (descriptor.kind) {
	case DESCRIPTOR_HIDDEN:
		return REACH_UNKNOWN;
	case DESCRIPTOR_FILE:
		return REACH_FILE;
	case DESCRIPTOR_SINK:
		return REACH_INSIDE;
	case DESCRIPTOR_CLOSED:
		/* By another thread, after the wait was judged. */
		reach = REACH_INSIDE;
		break;
	default:
		reach = reach_by_origin(border, thread, fd, &descriptor);
	}
	return reach == REACH_INSIDE && !descriptors_are_known(border) ? REACH_UNKNOWN : reach;
}

static bool is_called(const struct mapping *mapping, const char *pattern)
{
	return !fnmatch(pattern, mapping->path, 0);
}

/* Once a file has no name, nobody comes to it who did not have it by then. */
static bool is_own_file(const struct border *border, const struct mapping *mapping)
{
	/* No such mapping outlives an exec. */
	if (is_called(mapping, "/dev/zero (deleted)") || is_called(mapping, "\\[anon_shmem:*") ||
	    is_called(mapping, "/anon_hugepage (deleted)"))
		return !border->is_attached;
	return mapping->is_shared && is_called(mapping, "/* (deleted)") &&
	       !is_called(mapping, "/SYSV*") && descriptors_are_known(border) &&
	       !is_foreign(border, mapping->id, true);
}

enum reach reach_of_memory(struct border *border, const struct thread *thread, uint64_t address)
{
	struct proc_file maps __cleanup(procfs_close) = mappings_open(thread->event.tid);
	struct mapping mapping;

	if (!mappings_find(&maps, address, &mapping))
		return REACH_UNKNOWN;
	/* The kernel makes a private copy of the page first, if it may. */
	if (!mapping.is_shared && (mapping.is_writable || !mapping.id.inode))
		return REACH_INSIDE;
	if (!is_own_file(border, &mapping))
		return REACH_UNKNOWN;
	border->has_waited_in_file = true;
	return memory_is_shared(&thread->memory, -1, mapping.start) ? REACH_UNKNOWN : REACH_INSIDE;
}

/* What an opening may set. An ioctl may order signals instead. */
static bool *flag_of(const struct border *constant, enum opening opening)
{
	struct border *border = (struct border *)constant;

	switch (opening) {
	case OPENING_SOCKET:
		return &border->opened_socket;
	case OPENING_RING:
		return &border->has_ring;
	case OPENING_FCNTL:
	case OPENING_NOTIFY:
		return &border->ordered_signals;
	case OPENING_TRACE:
		return &border->traces;
	default:
		return &border->lends_descriptors;
	}
}

bool openings_need(const struct border *border, const struct syscall *syscall)
{
	return syscall->opening &&
	       (!*flag_of(border, syscall->opening) ||
		(syscall->opening == OPENING_IOCTL && !border->ordered_signals));
}

static bool has_control_data(const struct call *call)
{
	unsigned int count = call->syscall->opening == OPENING_MESSAGES ?
				     MIN((unsigned int)call->args[2], UIO_MAXIOV) :
				     1;
	struct msghdr message;

	for (unsigned int i = 0; i < count; i++) {
		if (!memory_read(&call->thread->memory, call->args[1] + i * sizeof(struct mmsghdr),
				 &message, sizeof(message)) ||
		    message.msg_controllen)
			return true;
	}
	return false;
}

static bool may_be_local(const struct ibudget_event *event, int fd)
{
	int socket = descriptor_borrow_socket(event, fd), domain = AF_UNIX;
	socklen_t size = sizeof(domain);

	if (socket >= 0) {
		getsockopt(socket, SOL_SOCKET, SO_DOMAIN, &domain, &size);
		close(socket);
	}
	return domain == AF_UNIX;
}

/* KVM, VFIO and vhost signal eventfds, and binder and seccomp hand descriptors over. */
static bool talks_to_a_driver(const struct call *call)
{
	unsigned int type = _IOC_TYPE(call->args[1]);
	struct descriptor descriptor;

	if (type == TERMINAL_IOCTLS)
		return false;
	descriptor_look(&descriptor, call->thread->event.tid, (int)call->args[0]);
	return descriptor.kind == DESCRIPTOR_DEVICE || descriptor.kind == DESCRIPTOR_ANONYMOUS ||
	       (descriptor.kind == DESCRIPTOR_PIPE && type == WATCH_QUEUE_IOCTLS);
}

/* With these arguments. */
static enum opening opening_of(const struct border *border, const struct call *call)
{
	unsigned int command = call->args[1];
	int fd = (int)call->args[0];

	switch (call->syscall->opening) {
	case OPENING_IOCTL:
		if (command == FIOASYNC || command == FIOSETOWN || command == SIOCSPGRP)
			return OPENING_NOTIFY;
		return talks_to_a_driver(call) ? OPENING_LOAN : OPENING_NONE;
	case OPENING_FCNTL:
		return command == F_SETOWN || command == F_SETOWN_EX || command == F_SETLEASE ||
				       command == F_NOTIFY ||
				       (command == F_SETFL && (call->args[2] & O_ASYNC)) ?
			       OPENING_NOTIFY :
			       OPENING_NONE;
	case OPENING_NOTIFY:
		return call->args[1] ? OPENING_NOTIFY : OPENING_NONE;
	case OPENING_MESSAGE:
	case OPENING_MESSAGES:
		/* What it receives cannot be seen beforehand, nor told from the tree's own afterwards. */
		return has_control_data(call) &&
				       reach_of_descriptor(border, call->thread, fd) !=
					       REACH_INSIDE &&
				       may_be_local(&call->thread->event, fd) ?
			       OPENING_LOAN :
			       OPENING_NONE;
	default:
		return call->syscall->opening;
	}
}

bool openings_note(struct border *border, const struct call *call)
{
	enum opening opening =
		openings_need(border, call->syscall) ? opening_of(border, call) : OPENING_NONE;

	if (!opening || *flag_of(border, opening))
		return false;
	*flag_of(border, opening) = true;
	return true;
}
