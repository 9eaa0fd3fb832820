/* SPDX-License-Identifier: GPL-2.0 */
/* What the gdb extension may ask of its server. */
#ifndef IBUDGET_DEBUG_REQUESTS_H
#define IBUDGET_DEBUG_REQUESTS_H

#include "debug/server.h"

/* Answers one request. Returns whether that should end a wait. */
bool requests_answer(struct server *server);

#endif
