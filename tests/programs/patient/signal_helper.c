// SPDX-License-Identifier: GPL-2.0
/* Writes to a helper, which is this program with "serve", and waits for the helper's signal. */
#include <errno.h>
#include <semaphore.h>
#include <signal.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>

#include "patient.h"

#define NAP_US 20000

static const struct sockaddr_un address = { AF_UNIX, "\0ibudget-signaller" };
static sem_t answered;
static int line;

/* The kernel names the sender, whose own id for itself may be that of a pid namespace. */
static void serve(void)
{
	union {
		struct cmsghdr header;
		char room[CMSG_SPACE(sizeof(struct ucred))];
	} control;
	struct msghdr message = { .msg_control = &control, .msg_controllen = sizeof(control) };
	struct ucred sender;

	MUST(!setsockopt(line, SOL_SOCKET, SO_PASSCRED, &(int){ 1 }, sizeof(int)));
	MUST(!bind(line, (const struct sockaddr *)&address, sizeof(address)));
	while (recvmsg(line, &message, 0) >= 0) {
		memcpy(&sender, CMSG_DATA(&control.header), sizeof(sender));
		usleep(NAP_US);
		kill(sender.pid, SIGUSR1);
	}
	abort();
}

static void report(void)
{
	MUST(write(line, "", 1) == 1);
}

static void take_answer(int number)
{
	(void)number;
	sem_post(&answered);
}

int main(int argc, char **argv)
{
	(void)argv;
	line = socket(AF_UNIX, SOCK_DGRAM, 0);
	if (argc > 1)
		serve();
	while (connect(line, (const struct sockaddr *)&address, sizeof(address)))
		usleep(NAP_US);
	sem_init(&answered, false, 0);
	signal(SIGUSR1, take_answer);
	start_work(report);
	while (sem_wait(&answered))
		MUST(errno == EINTR);
	return end_work();
}
