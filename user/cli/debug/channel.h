/* SPDX-License-Identifier: GPL-2.0 */
/* The socket on stdin, to the gdb extension: a line of JSON each way for each request. */
#ifndef IBUDGET_CLI_DEBUG_CHANNEL_H
#define IBUDGET_CLI_DEBUG_CHANNEL_H

#include <jansson.h>
#include <unistd.h>

#define CHANNEL_FD STDIN_FILENO

/* Each of these exits if gdb is gone, which releases every thread. */
void channel_send_descriptor(int fd);
json_t *channel_receive(void);
/* Takes the reference. */
void channel_reply(json_t *reply);

#endif
