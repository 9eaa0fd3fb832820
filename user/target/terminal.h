/* SPDX-License-Identifier: GPL-2.0 */
/* Which process group has the controlling terminal. */
#ifndef IBUDGET_TARGET_TERMINAL_H
#define IBUDGET_TARGET_TERMINAL_H

#include "base/util.h"

/* -1 if there is no terminal. */
pid_t terminal_group(void);
/* This works from the background too. */
bool terminal_give_to(pid_t group);

#endif
