/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Who may control whom. Control is gained only by arming oneself, by being the tracer, or by
 * descent, and it lasts only while the opener's credentials would let it attach a debugger. As
 * with a tracer that follows forks, security modules have their say only when it attaches.
 */
#ifndef IBUDGET_ACCESS_H
#define IBUDGET_ACCESS_H

#include <linux/binfmts.h>
#include <linux/cred.h>
#include <linux/sched.h>

/* The opener of a file, as it was at that moment. */
struct ibudget_owner {
	const struct cred *cred;
	struct pid *process;
	u64 exec_id; /* which program that process ran */
	bool privileged; /* CAP_SYS_PTRACE in its own user namespace */
};

void ibudget_owner_init(struct ibudget_owner *owner);
void ibudget_owner_destroy(struct ibudget_owner *owner);
bool ibudget_owner_alive(const struct ibudget_owner *owner);

bool ibudget_may_use(const struct ibudget_owner *owner);
bool ibudget_may_arm(struct task_struct *task);
bool ibudget_may_control(const struct ibudget_owner *owner, struct task_struct *task);
bool ibudget_may_see(const struct ibudget_owner *owner, struct task_struct *task);
bool ibudget_may_control_current(const struct ibudget_owner *owner);
bool ibudget_may_follow_exec(const struct ibudget_owner *owner, const struct linux_binprm *bprm);

#endif
