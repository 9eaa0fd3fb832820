// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>
#include <sys/socket.h>

#include "base/error.h"
#include "base/json.h"
#include "debug/channel.h"

bool channel_send_descriptor(int fd, GError **error)
{
	union {
		struct cmsghdr header;
		char room[CMSG_SPACE(sizeof(fd))];
	} control = { .header = { CMSG_LEN(sizeof(fd)), SOL_SOCKET, SCM_RIGHTS } };
	struct msghdr message = {
		.msg_iov = &(struct iovec){ "\n", 1 },
		.msg_iovlen = 1,
		.msg_control = &control,
		.msg_controllen = sizeof(control),
	};

	memcpy(CMSG_DATA(&control.header), &fd, sizeof(fd));
	return sendmsg(CHANNEL_FD, &message, MSG_NOSIGNAL) >= 0 ||
	       fail(error, "--serve is for the gdb extension alone; see ibudget gdb-script --help");
}

/* A request is answered before the next is sent, so stdin's buffer hides nothing from poll(). */
json_t *channel_receive(void)
{
	g_autofree char *line = NULL;
	size_t size = 0;

	return getline(&line, &size, stdin) > 0 ? json_loads(line, 0, NULL) : NULL;
}

void channel_reply(json_t *reply)
{
	g_autofree char *line = json_line(reply, 0);

	/* If gdb has gone, the next request says so. */
	dprintf(CHANNEL_FD, "%s\n", line);
}
