/* SPDX-License-Identifier: GPL-2.0 */
/* The socket on stdin, to the gdb extension: a line of JSON each way for each request. */
#ifndef IBUDGET_DEBUG_CHANNEL_H
#define IBUDGET_DEBUG_CHANNEL_H

#include <jansson.h>

#include "base/util.h"

#define CHANNEL_FD STDIN_FILENO

bool channel_send_descriptor(int fd, GError **error);
/* NULL if gdb is gone. */
json_t *channel_receive(void);
/* Takes the reference. If gdb is gone, the next request tells. */
void channel_reply(json_t *reply);

#endif
