/* SPDX-License-Identifier: GPL-2.0 */
/* A thread's count, split by the CPU on which it ran. */
#ifndef IBUDGET_CPUS_H
#define IBUDGET_CPUS_H

#include <linux/ibudget.h>

struct ibudget_notice;
struct ibudget_thread;

/* Under the session's lock. */
struct ibudget_cpus {
	u64 assigned; /* the sum of @count */
	bool complete;
	u64 count[];
};

int ibudget_cpus_create(struct ibudget_thread *t);
void ibudget_cpus_destroy(struct ibudget_thread *t);
void ibudget_cpus_note(struct ibudget_thread *t);
void ibudget_cpus_complete(struct ibudget_thread *t, u64 total);
bool ibudget_cpus_take(struct ibudget_notice *notice, struct ibudget_event *event);

#endif
