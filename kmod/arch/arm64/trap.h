/* SPDX-License-Identifier: GPL-2.0 */
/* From the kernel's handlers to the step in progress. In the thread, with interrupts off. */
#ifndef IBUDGET_ARM64_TRAP_H
#define IBUDGET_ARM64_TRAP_H

#include <linux/types.h>

struct ibudget_thread;

/* Returns whether the trap is ours, so that it must raise no signal. */
bool ibudget_step_trapped(struct ibudget_thread *t);
void ibudget_step_emulated(struct ibudget_thread *t);

#endif
