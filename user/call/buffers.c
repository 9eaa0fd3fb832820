// SPDX-License-Identifier: GPL-2.0
#include <asm/termbits.h>
#include <fcntl.h>
#include <linux/sockios.h>
#include <net/if.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/uio.h>

#include "call/buffers.h"

/* More than any address or option of a socket has, and than the kernel takes as control data. */
#define LARGEST_ANCILLARY (128UL << 10)
#define MOST_DESCRIPTORS (1 << 20)

/* Commands that are older than the rule that a number tells its size. */
static const struct {
	unsigned int command;
	unsigned int size;
} old_ioctls[] = {
	{ TCGETS, sizeof(struct termios) }, { TIOCGWINSZ, sizeof(struct winsize) },
	{ TIOCGPGRP, sizeof(pid_t) },	    { TIOCGSID, sizeof(pid_t) },
	{ TIOCGETD, sizeof(int) },	    { TIOCMGET, sizeof(int) },
	{ TIOCOUTQ, sizeof(int) },	    { FIONREAD, sizeof(int) },
	{ SIOCATMARK, sizeof(int) },	    { SIOCOUTQNSD, sizeof(int) },
};

static void add(GArray *spans, struct span span)
{
	if (span.address)
		g_array_append_val(spans, span);
}

static void add_whole(GArray *spans, uint64_t address, uint64_t size, unsigned int message)
{
	add(spans, (struct span){ address, size, SPAN_WHOLE, .message = message });
}

static void add_vector(const struct call *call, GArray *spans, uint64_t address, uint64_t count,
		       struct span like)
{
	struct iovec vector[UIO_MAXIOV];

	if (count > UIO_MAXIOV || !call_take(call, address, vector, count * sizeof(*vector)))
		return;
	like.kind = SPAN_SHARED;
	like.unit = 1;
	for (size_t i = 0; i < count; i++) {
		like.address = (uintptr_t)vector[i].iov_base;
		like.size = vector[i].iov_len;
		add(spans, like);
	}
}

#define add_field(spans, address, type, member, number)                                            \
	add_whole(spans, (address) + offsetof(type, member), sizeof(((type *)NULL)->member), number)

static void add_message(const struct call *call, GArray *spans, uint64_t address,
			unsigned int number)
{
	struct span like = { .message = number,
			     .length_at =
				     number ? address + offsetof(struct mmsghdr, msg_len) : 0 };
	bool receives = call->syscall->use == USE_READ;
	struct msghdr message;

	if (number)
		add_field(spans, address, struct mmsghdr, msg_len, number);
	if ((number && !receives) || !call_take(call, address, &message, sizeof(message)))
		return;
	add_vector(call, spans, (uintptr_t)message.msg_iov, message.msg_iovlen, like);
	if (!receives)
		return;
	add_field(spans, address, struct msghdr, msg_namelen, number);
	add_field(spans, address, struct msghdr, msg_controllen, number);
	add_field(spans, address, struct msghdr, msg_flags, number);
	add_whole(spans, (uintptr_t)message.msg_name,
		  MIN(message.msg_namelen, sizeof(struct sockaddr_storage)), number);
	add_whole(spans, (uintptr_t)message.msg_control,
		  MIN(message.msg_controllen, LARGEST_ANCILLARY), number);
}

static bool is_about_an_interface(unsigned int command)
{
	return command >= SIOCGIFNAME && command <= SIOCGIFMAP && command != SIOCGIFCONF;
}

static size_t size_of_command(const struct call *call)
{
	unsigned int command = call->args[1];

	if (call->syscall->effect == EFFECT_FCNTL && command == F_GETOWN_EX)
		return sizeof(struct f_owner_ex);
	if (call->syscall->effect == EFFECT_FCNTL)
		return command == F_GETLK || command == F_OFD_GETLK ? sizeof(struct flock) : 0;
	for (size_t i = 0; i < ARRAY_SIZE(old_ioctls); i++) {
		if (old_ioctls[i].command == command)
			return old_ioctls[i].size;
	}
	if (is_about_an_interface(command))
		return sizeof(struct ifreq);
	return _IOC_DIR(command) & _IOC_READ ? _IOC_SIZE(command) : 0;
}

bool buffers_are_known(const struct call *call)
{
	unsigned int command = call->args[1];

	return _IOC_TYPE(command) == _IOC_TYPE(TCGETS) || command == SIOCGIFCONF ||
	       (_IOC_TYPE(command) == SOCK_IOC_TYPE && size_of_command(call));
}

static void add_command(const struct call *call, GArray *spans, uint64_t address)
{
	struct ifconf list;

	if (call->syscall->effect != EFFECT_IOCTL || (unsigned int)call->args[1] != SIOCGIFCONF) {
		add_whole(spans, address, size_of_command(call), 0);
	} else if (call_take(call, address, &list, sizeof(list))) {
		add_field(spans, address, struct ifconf, ifc_len, 0);
		add_whole(spans, (uintptr_t)list.ifc_buf, MAX(list.ifc_len, 0), 0);
	}
}

static void add_buffer(const struct call *call, GArray *spans, struct buffer buffer)
{
	const __u64 *arg = &call->args[buffer.arg];
	socklen_t length;

	switch ((enum extent)buffer.extent) {
	case EXTENT_NONE:
		break;
	case EXTENT_FIXED:
		add_whole(spans, arg[0], buffer.size, 0);
		break;
	case EXTENT_RESULT:
		add(spans, (struct span){ arg[0], MIN(arg[1], INT_MAX) * buffer.size, SPAN_SHARED,
					  .unit = buffer.size });
		break;
	case EXTENT_ARRAY:
		add_whole(spans, arg[0], MIN((uint32_t)arg[1], MOST_DESCRIPTORS) * buffer.size, 0);
		break;
	case EXTENT_IOVEC:
		add_vector(call, spans, arg[0], arg[1], (struct span){ 0 });
		break;
	case EXTENT_SOCKLEN:
		if (!arg[0] || !call_take(call, arg[1], &length, sizeof(length)))
			break;
		add_whole(spans, arg[1], sizeof(length), 0);
		add_whole(spans, arg[0], MIN(length, LARGEST_ANCILLARY), 0);
		break;
	case EXTENT_FD_SETS:
		length = howmany(CLAMP(call_fd(call, 0), 0, MOST_DESCRIPTORS), 64) *
			 sizeof(uint64_t);
		for (int set = 0; set < 3; set++)
			add_whole(spans, arg[set], length, 0);
		break;
	case EXTENT_MESSAGE:
		add_message(call, spans, arg[0], 0);
		break;
	case EXTENT_MESSAGES:
		for (unsigned int i = 0; i < MIN((unsigned int)arg[1], UIO_MAXIOV); i++)
			add_message(call, spans, arg[0] + i * sizeof(struct mmsghdr), i + 1);
		break;
	case EXTENT_COMMAND:
		add_command(call, spans, arg[0]);
	}
}

void buffers_stored(const struct call *call, GArray *spans)
{
	for (size_t i = 0; i < ARRAY_SIZE(call->syscall->out); i++)
		add_buffer(call, spans, call->syscall->out[i]);
}

void buffers_sent(const struct call *call, GArray *spans)
{
	add_buffer(call, spans, call->syscall->in);
}

void buffers_cut(const struct call *call, GArray *spans, long result)
{
	uint64_t length_at = 0, left = result;

	array_for_each(struct span, span, spans) {
		unsigned int length = 0;

		if (span->message > result)
			span->size = 0;
		if (span->kind == SPAN_WHOLE || !span->size)
			continue;
		if (span->length_at != length_at) {
			length_at = span->length_at;
			call_take(call, length_at, &length, sizeof(length));
			left = length;
		}
		span->size = MIN(span->size, left * span->unit);
		left -= span->size / span->unit;
	}
}

bool message_has_control_data(const struct call *call)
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

GArray *message_descriptors(const struct call *call, uint64_t address)
{
	GArray *fds = array_new(int);
	struct msghdr message;
	void *control;

	if (!call_take(call, address, &message, sizeof(message)) || !message.msg_controllen ||
	    message.msg_controllen > LARGEST_ANCILLARY)
		return fds;
	control = g_malloc0(message.msg_controllen);
	call_take(call, (uintptr_t)message.msg_control, control, message.msg_controllen);
	message.msg_control = control;
	for (struct cmsghdr *part = CMSG_FIRSTHDR(&message); part;
	     part = CMSG_NXTHDR(&message, part)) {
		size_t room = message.msg_controllen - ((char *)part - (char *)control);

		if (part->cmsg_level == SOL_SOCKET && part->cmsg_type == SCM_RIGHTS &&
		    part->cmsg_len >= CMSG_LEN(0) && part->cmsg_len <= room)
			g_array_append_vals(fds, CMSG_DATA(part),
					    (part->cmsg_len - CMSG_LEN(0)) / sizeof(int));
	}
	g_free(control);
	return fds;
}
