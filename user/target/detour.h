/* SPDX-License-Identifier: GPL-2.0 */
/* A *detour*: a blocked thread makes system calls for the tool, under ptrace, and then its own again. */
#ifndef IBUDGET_TARGET_DETOUR_H
#define IBUDGET_TARGET_DETOUR_H

#include <linux/ibudget.h>

#include "base/util.h"

#define DETOUR_WORDS 4

struct detour {
	pid_t tid;
	uint64_t sp;
	uint64_t blocked; /* the signals of its own mask */
	bool has_entered;
};

/* Stops the thread of that event. The first three return whether they have worked, within seconds. */
bool detour_begin(struct detour *detour, const struct ibudget_event *block);
/* Takes it to where it makes its call again. The module must have let it go. */
bool detour_enter(struct detour *detour);
/* Argument @data_arg becomes the address of a copy of @data. */
bool detour_call(struct detour *detour, struct ibudget_substitute call, unsigned int data_arg,
		 const long data[DETOUR_WORDS]);
/* A signal that has come meanwhile interrupts the thread's own call. */
void detour_end(const struct detour *detour);

#endif
