/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Mirrors __ptrace_may_access() of kernel/ptrace.c and cap_ptrace_access_check(), Linux 6.1 to 7.3.
 * They are not exported, and ask about the current task. Two things differ: no security module is
 * asked, and a task with no mm passes for dumpable, so callers remember an earlier refusal.
 */
#ifndef IBUDGET_PTRACE_H
#define IBUDGET_PTRACE_H

#include <linux/cred.h>
#include <linux/sched/coredump.h>
#include <linux/user_namespace.h>

/*
 * NULL if @task is dumpable, or else the user namespace in which it takes CAP_SYS_PTRACE to look at
 * it. Under rcu_read_lock(), and task_lock() unless it is the current task.
 */
#ifndef SUID_DUMP_USER
#include <linux/sched/exec_state.h>

static inline struct user_namespace *ibudget_nondumpable_ns(struct task_struct *task)
{
	struct task_exec_state *state = rcu_dereference(task->exec_state);

	return READ_ONCE(state->dumpable) == TASK_DUMPABLE_OWNER ? NULL : state->user_ns;
}
#else
static inline struct user_namespace *ibudget_nondumpable_ns(struct task_struct *task)
{
	return !task->mm || get_dumpable(task->mm) == SUID_DUMP_USER ? NULL : task->mm->user_ns;
}
#endif

static inline bool ibudget_ns_is_within(const struct user_namespace *inner,
					const struct user_namespace *outer)
{
	while (inner->level > outer->level)
		inner = inner->parent;
	return inner == outer;
}

static inline bool ibudget_has_same_ids(const struct cred *opener, const struct cred *target)
{
	return uid_eq(opener->uid, target->uid) && uid_eq(opener->uid, target->euid) &&
	       uid_eq(opener->uid, target->suid) && gid_eq(opener->gid, target->gid) &&
	       gid_eq(opener->gid, target->egid) && gid_eq(opener->gid, target->sgid);
}

/* Whether @opener, with CAP_SYS_PTRACE if it is @privileged, could attach. Locks as above. */
static inline bool ibudget_could_attach(const struct cred *opener, bool privileged,
					struct task_struct *task)
{
	const struct cred *target = __task_cred(task);
	struct user_namespace *nondumpable_ns;

	lockdep_assert(task == current || lockdep_is_held(&task->alloc_lock));
	if (!ibudget_ns_is_within(target->user_ns, opener->user_ns))
		return false;
	/* commit_creds() hides a task before it gives it the credentials that were read above. */
	smp_rmb();
	nondumpable_ns = ibudget_nondumpable_ns(task);
	if (nondumpable_ns)
		return privileged && ibudget_ns_is_within(nondumpable_ns, opener->user_ns);
	if (privileged)
		return true;
	return ibudget_has_same_ids(opener, target) &&
	       (target->user_ns != opener->user_ns ||
		cap_issubset(target->cap_permitted, opener->cap_permitted));
}

#endif
