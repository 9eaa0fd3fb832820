/* SPDX-License-Identifier: GPL-2.0 */
/* A pid namespace in which a process starts with a chosen id, as the tool sees it from outside. */
#ifndef IBUDGET_TARGET_NAMESPACE_H
#define IBUDGET_TARGET_NAMESPACE_H

#include "target/init.h"
#include "target/signals.h"

/* A zeroed one is closed. These ids are the tool's. */
struct pid_namespace {
	pid_t init; /* a child of the tool's; 0 while it is closed */
	pid_t first;
	int channel;
	bool had_terminal; /* the tool's process group, at the start */
	bool is_lingering;
};

/*
 * Returns with the first process waiting for namespace_proceed(). Or else it leaves nothing behind,
 * and sets @obstacle to the cause, in words that can follow "since". The caller frees those.
 */
bool namespace_open(struct pid_namespace *ns, const struct init_plan *plan, char **obstacle);
void namespace_proceed(const struct pid_namespace *ns);
/*
 * Forwards signals until the first process has ended or, in a job, stopped. Returns its wait status,
 * or -1 if its parent has been killed.
 */
int namespace_wait(struct pid_namespace *ns, struct signals *signals);
/* Kills every process in it, and does not wait. */
void namespace_kill(const struct pid_namespace *ns);
/* Once the first process has ended or been killed. Init stays for any other that lives. */
void namespace_close(struct pid_namespace *ns);

/*
 * Due in front of opening the device, in a process with one thread. Where a tool outside could not
 * arm a program in a user namespace, it moves the tool into one for good.
 */
bool namespace_prepare(GError **error);

#endif
