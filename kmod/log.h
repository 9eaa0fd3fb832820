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

#include <linux/ibudget.h>
#include <linux/mm_types.h>

struct ibudget_log;
struct ibudget_session;
struct ibudget_thread;

/* A thread's part. Written by the thread alone, but for the first two. */
struct ibudget_writer {
	struct ibudget_log *log; /* under t->lock: set by the first order to log, and for good */
	bool left; /* under the log's lock */
	bool on; /* the order in force has IBUDGET_F_LOG */
	bool staged;
	struct ibudget_record record;
	u64 regs[IBUDGET_NR_REGS];
};

/* These sleep. */
int ibudget_log_create(struct ibudget_session *s, struct ibudget_log_setup *setup);
void ibudget_log_destroy(struct ibudget_session *s);
int ibudget_log_map(struct ibudget_session *s, struct vm_area_struct *vma);
int ibudget_log_advance(struct ibudget_session *s, struct ibudget_log_position *position);

/* Under t->lock. */
int ibudget_log_join(struct ibudget_thread *t);
void ibudget_log_leave(struct ibudget_thread *t);

/* In the thread, while its writer is on. Any context but NMI and scheduler locks. */
bool ibudget_log_has_room(struct ibudget_thread *t);
wait_queue_head_t *ibudget_log_room_queue(struct ibudget_thread *t);
bool ibudget_log_stage(struct ibudget_thread *t, bool may_sleep);
/* In the thread. Any context but NMI. Does nothing unless the staged instruction has completed. */
void ibudget_log_commit(struct ibudget_thread *t);

#endif
