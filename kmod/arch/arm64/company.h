/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Who else may write to a word of the current thread's. A thread is *still* while it can run no
 * instruction until its owner lets it: from a hold, or a block that ends its turn. When that ends,
 * it *stirs*.
 */
#ifndef IBUDGET_ARM64_COMPANY_H
#define IBUDGET_ARM64_COMPANY_H

#include <linux/hashtable.h>
#include <linux/sched.h>

/* The threads of one session. */
struct ibudget_company {
	raw_spinlock_t lock; /* guards the rest, and the members */
	u64 stirs;
	DECLARE_HASHTABLE(still, 6); /* by task */
};

struct ibudget_member {
	struct ibudget_company *company;
	struct task_struct *task;
	struct hlist_node node;
	u64 stirs; /* its share of the company's */
	bool still;
	bool has_left;
};

struct ibudget_writers {
	enum {
		IBUDGET_WRITERS_UNKNOWN,
		IBUDGET_WRITERS_RUNNING, /* another thread may write, at any time */
		IBUDGET_WRITERS_STILL, /* only other members, once the owner lets one go on */
		IBUDGET_WRITERS_NONE,
	} kind;
	u64 stirs;
};

void ibudget_company_init(struct ibudget_company *company);
void ibudget_company_join(struct ibudget_member *member, struct ibudget_company *company,
			  struct task_struct *task);
void ibudget_company_set_still(struct ibudget_member *member, bool still);
void ibudget_company_leave(struct ibudget_member *member);
struct ibudget_writers ibudget_company_find(const struct ibudget_member *self,
					    unsigned long address);
bool ibudget_company_has_run(const struct ibudget_member *self, struct ibudget_writers since);

#endif
