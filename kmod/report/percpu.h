/* SPDX-License-Identifier: GPL-2.0 */
/* A thread's count, split by the CPU on which it ran. */
#ifndef IBUDGET_PERCPU_H
#define IBUDGET_PERCPU_H

#include <linux/ibudget.h>
#include <linux/spinlock.h>

struct ibudget_percpu {
	raw_spinlock_t lock; /* until it is complete; then the parts are the queue's to take */
	bool complete;
	u64 assigned; /* the sum of @count */
	u64 count[];
};

#define IBUDGET_PERCPU_BYTES (sizeof(struct ibudget_percpu) + nr_cpu_ids * sizeof(u64))

void ibudget_percpu_note(struct ibudget_percpu *percpu, u64 total);
void ibudget_percpu_complete(struct ibudget_percpu *percpu, u64 total, unsigned int last_cpu);
bool ibudget_percpu_take(struct ibudget_percpu *percpu, struct ibudget_event *event);

#endif
