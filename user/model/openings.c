// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <linux/fuse.h>
#include <linux/userfaultfd.h>
#include <sys/ioctl.h>
#include <sys/socket.h>

#include "call/buffers.h"
#include "model/openings.h"

/* The type of the ioctls for terminals, and of those that any descriptor takes. */
#define TERMINAL_IOCTLS 'T'
/* Of those that have the kernel write to a pipe. */
#define WATCH_QUEUE_IOCTLS 'W'

/* What an opening may set. An ioctl may order signals instead. */
static bool *flag_of(const struct border *constant, enum opening opening)
{
	struct border *border = (struct border *)constant;

	switch (opening) {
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

static bool may_be_local(const struct thread *thread, int fd)
{
	int domain = AF_UNIX;

	__cleanup(descriptor_close) int socket = memory_borrow(&thread->memory, fd);

	return !getsockopt(socket, SOL_SOCKET, SO_DOMAIN, &domain, &(socklen_t){ sizeof(domain) }) ?
		       domain == AF_UNIX :
		       socket < 0;
}

/* KVM, VFIO and vhost signal eventfds, and binder and seccomp hand descriptors over. */
static bool talks_to_a_driver(const struct call *call)
{
	unsigned int type = _IOC_TYPE(call->args[1]);
	struct descriptor descriptor;

	if (type == TERMINAL_IOCTLS || type == UFFDIO || type == FUSE_DEV_IOC_MAGIC)
		return false;
	descriptor_look(&descriptor, call->thread->event.tid, call_fd(call, 0));
	return descriptor.kind == DESCRIPTOR_DEVICE || descriptor.kind == DESCRIPTOR_ANONYMOUS ||
	       (descriptor.kind == DESCRIPTOR_PIPE && type == WATCH_QUEUE_IOCTLS);
}

/* With these arguments. */
static enum opening opening_of(const struct border *border, const struct call *call)
{
	const struct channel *channel =
		channel_of(border->channels, call->thread, call_fd(call, 0));
	unsigned int command = call->args[1];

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
		return (!channel || channel->kind != CHANNEL_PAIR) &&
				       message_has_control_data(call) &&
				       may_be_local(call->thread, call_fd(call, 0)) ?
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
