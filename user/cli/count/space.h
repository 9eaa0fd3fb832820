/* SPDX-License-Identifier: GPL-2.0 */
/* The symbols of one process, for many look-ups, which may come after it has ended. */
#ifndef IBUDGET_CLI_SPACE_H
#define IBUDGET_CLI_SPACE_H

#include "symbols.h"

struct space;

/* These two need a thread of the process that is held. */
struct space *space_open(pid_t tid);
void space_refresh(struct space *space, pid_t tid);
void space_close(struct space *space);

/* Never 0, and never the same for two spaces, or before and after a change to the symbols. */
unsigned int space_version(const struct space *space);
/* As symbols_place(). */
struct place space_place(struct space *space, uint64_t pc);

#endif
