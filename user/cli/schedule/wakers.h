/* SPDX-License-Identifier: GPL-2.0 */
/* Who could end a wait, judged from its call, its descriptors and the timers. See outside.h too. */
#ifndef IBUDGET_CLI_WAKERS_H
#define IBUDGET_CLI_WAKERS_H

#include "scheduler.h"

/* Is the other end of the descriptor outside the tree? Regular files have none. */
bool outside_is_behind(const struct scheduler *s, pid_t tid, int fd);
/* Has the thread's wait a timeout in real time? */
bool outside_times_out(const struct thread *thread);
/* SIGALRM does not say whose it is, but one fewer is still to come. */
void outside_spend_a_timer(struct outside *outside);

#endif
