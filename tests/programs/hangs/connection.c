// SPDX-License-Identifier: GPL-2.0
/* The client never calls: deadlock, "a connection on descriptor 3 (socket)". */
#include <sys/socket.h>
#include <sys/un.h>

#include "hang.h"

static struct sockaddr_un address = { .sun_family = AF_UNIX };
static socklen_t size = sizeof(address);
static int listener;

static void answer(void)
{
	MUST(accept(listener, NULL, NULL) >= 0);
}

static void call(void)
{
	MUST(!connect(socket(AF_UNIX, SOCK_STREAM, 0), (struct sockaddr *)&address, size));
}

int main(void)
{
	listener = socket(AF_UNIX, SOCK_STREAM, 0);
	/* The kernel picks the name. */
	MUST(!bind(listener, (struct sockaddr *)&address, sizeof(sa_family_t)) &&
	     !getsockname(listener, (struct sockaddr *)&address, &size) && !listen(listener, 1));
	await_worker(answer, call);
	return 0;
}
