// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>

#include "channel.h"
#include "json.h"
#include "message.h"

void channel_send_descriptor(int fd)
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
	if (sendmsg(CHANNEL_FD, &message, MSG_NOSIGNAL) < 0)
		fail("--serve is for the gdb extension alone; see ibudget gdb-script --help");
}

/* A request is answered before the next is sent, so stdin's buffer hides nothing from poll(). */
json_t *channel_receive(void)
{
	char *line = NULL;
	size_t size = 0;
	json_t *request = getline(&line, &size, stdin) > 0 ? json_loads(line, 0, NULL) : NULL;

	free(line);
	if (!request)
		exit(EXIT_SUCCESS);
	return request;
}

void channel_reply(json_t *reply)
{
	char *line = json_line(reply, 0);

	if (dprintf(CHANNEL_FD, "%s\n", line) < 0)
		exit(EXIT_SUCCESS);
	free(line);
}
