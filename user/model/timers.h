/* SPDX-License-Identifier: GPL-2.0 */
/* The tree's timers that may still fire. While one has a signal, that could end any wait. */
#ifndef IBUDGET_MODEL_TIMERS_H
#define IBUDGET_MODEL_TIMERS_H

#include "model/realtime.h"

struct timers {
	struct realtime *realtime;
	GArray *armed;
	size_t nr_signals; /* how many of those have one */
	bool had_deadline; /* one was set to a virtual time, which the kernel takes for a real one */
};

void timers_open(struct timers *timers, struct realtime *realtime);
void timers_close(struct timers *timers);
/* For a call that sets or deletes one. */
void timers_note_call(struct timers *timers, const struct call *call);
/* Looks for those that have run out. */
void timers_check(struct timers *timers);
/* A signal from outside does not say whose it is, but one that has run out is no longer to come. */
void timers_note_signal(struct timers *timers);
void timers_note_exec(struct timers *timers, pid_t pid);
/* A thread of @pid has exited. */
void timers_note_exit(struct timers *timers, const struct tree *tree, pid_t pid);

#endif
