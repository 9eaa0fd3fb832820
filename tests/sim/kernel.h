/* SPDX-License-Identifier: GPL-2.0 */
/* The system calls of the simulated machine. */
#ifndef IBUDGET_SIM_KERNEL_H
#define IBUDGET_SIM_KERNEL_H

#include "machine.h"

/* For a thread in front of one: fills in its call, and puts the arguments in memory. */
void kernel_prepare(struct machine *machine, struct task *task);
/* Returns the result, unless the thread blocks or ends. */
int64_t kernel_run(struct machine *machine, struct task *task,
		   const struct ibudget_substitute *call);
/* Ends the wait whose timeout takes real time, if that has passed. */
void kernel_tick(struct machine *machine);
/* Ends the waits for a signal that has come, or for a timerfd that has expired. */
void kernel_settle(struct machine *machine);
/* A copy of the program's descriptor @fd, or -EBADF. Only timerfds are to be had. */
int kernel_borrow(struct machine *machine, int fd);
void kernel_close(struct machine *machine);

#endif
