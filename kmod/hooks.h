/* SPDX-License-Identifier: GPL-2.0 */
/* The tracepoints that follow a thread through the kernel. They are on only while one needs them. */
#ifndef IBUDGET_HOOKS_H
#define IBUDGET_HOOKS_H

#include <linux/types.h>

struct ibudget_thread;

int ibudget_hooks_init(void);
void ibudget_hooks_exit(void);

int ibudget_hooks_get(void);
bool ibudget_hooks_get_again(void);
void ibudget_hooks_put(void);

void ibudget_hooks_breakpoint(struct ibudget_thread *t);

#endif
