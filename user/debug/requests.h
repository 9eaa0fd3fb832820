/* SPDX-License-Identifier: GPL-2.0 */
/* What the gdb extension may ask of its server: a line of JSON each way, over the socket on stdin. */
#ifndef IBUDGET_DEBUG_REQUESTS_H
#define IBUDGET_DEBUG_REQUESTS_H

#include "debug/server.h"

#define CHANNEL_FD STDIN_FILENO

bool channel_send_descriptor(int fd, GError **error);
/* Takes the reference. */
void channel_reply(json_t *reply);
/* Answers one request. Returns whether that should end a wait. */
bool requests_answer(struct server *server);

#endif
