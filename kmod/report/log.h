/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The step log: a ring of records, one for each instruction that a logging thread completes.
 *
 * A record is *staged* in front of its instruction, while the code and the registers are as that
 * finds them, and *committed* once the count has moved past it. Committing cannot wait, so staging
 * needs room for one record from every writer. The owner maps the ring, but the module never reads
 * from it.
 */
#ifndef IBUDGET_LOG_H
#define IBUDGET_LOG_H

#include <linux/mm_types.h>

#include "base/quota.h"
#include "report/queue.h"

struct ibudget_log {
	void *ring;
	u32 capacity;
	u32 record_size;
	wait_queue_head_t room;
	struct ibudget_queue *queue;
	struct ibudget_queued_event filling;

	raw_spinlock_t lock; /* guards changes to the rest */
	u64 head; /* records written */
	u64 tail; /* records read */
	u32 writers;
	bool reported; /* @filling has been posted since @tail last moved */
};

/* A thread's part. Written by the thread alone, but for the first two. */
struct ibudget_writer {
	struct ibudget_log *log; /* set by the first request to log, and for good */
	bool left; /* under the log's lock */
	bool staged;
	struct ibudget_record record;
	u64 regs[IBUDGET_NR_REGS];
};

struct ibudget_log *ibudget_log_create(struct ibudget_log_setup *setup, struct ibudget_quota *quota,
				       struct ibudget_queue *queue);
void ibudget_log_destroy(struct ibudget_log *log, struct ibudget_quota *quota);

/* These refuse a @log that is NULL. */
int ibudget_log_map(struct ibudget_log *log, struct vm_area_struct *vma);
int ibudget_log_advance(struct ibudget_log *log, struct ibudget_log_position *position);
int ibudget_log_join(struct ibudget_log *log, struct ibudget_writer *writer);
void ibudget_log_leave(struct ibudget_writer *writer);

/* In a thread that has joined. Any context but NMI and scheduler locks. */
bool ibudget_log_has_room(struct ibudget_log *log);
bool ibudget_log_stage(struct ibudget_writer *writer, u32 thread, u64 index, bool may_sleep);
bool ibudget_log_commit(struct ibudget_writer *writer);

#endif
