/* SPDX-License-Identifier: GPL-2.0 */
/* A *detour*: a blocked thread makes system calls for the tool, under ptrace, and then its own again. */
#ifndef IBUDGET_TARGET_DETOUR_H
#define IBUDGET_TARGET_DETOUR_H

#include "base/util.h"

#include <linux/ibudget.h>

#define DETOUR_WORDS 4

/* Stops the thread. Each of these returns whether it has worked. */
bool detour_begin(pid_t tid);
/* The module must have let it go. Argument @data_arg becomes the address of a copy of @data. */
bool detour_call(pid_t tid, struct ibudget_substitute call, unsigned int data_arg,
		 const long data[DETOUR_WORDS]);
void detour_end(pid_t tid);

#endif
