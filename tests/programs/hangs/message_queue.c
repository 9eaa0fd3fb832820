// SPDX-License-Identifier: GPL-2.0
/* The message is never sent: deadlock, "a message in the message queue /ibudget-results". */
#include <mqueue.h>

#include "hang.h"

#define NAME "/ibudget-results"

static mqd_t queue;

static void receive(void)
{
	char message;

	MUST(mq_receive(queue, &message, 1, NULL) == 1);
}

static void post(void)
{
	MUST(!mq_send(queue, "", 1, 0));
}

int main(void)
{
	struct mq_attr sizes = { .mq_maxmsg = 1, .mq_msgsize = 1 };

	queue = mq_open(NAME, O_CREAT | O_RDWR, 0600, &sizes);
	mq_unlink(NAME);
	await_worker(receive, post);
	return 0;
}
