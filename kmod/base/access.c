// SPDX-License-Identifier: GPL-2.0

#include <linux/ptrace.h>
#include <linux/sched/signal.h>
#include <linux/sched/task.h>

#include "base/access.h"
#include "compat/ptrace.h"
#include "compat/task.h"

void ibudget_owner_init(struct ibudget_owner *owner)
{
	owner->cred = get_current_cred();
	owner->process = get_pid(task_tgid(current));
	owner->exec_id = current->self_exec_id;
	owner->privileged = ns_capable_noaudit(current_user_ns(), CAP_SYS_PTRACE);
}

void ibudget_owner_destroy(struct ibudget_owner *owner)
{
	put_cred(owner->cred);
	put_pid(owner->process);
}

bool ibudget_owner_alive(const struct ibudget_owner *owner)
{
	struct task_struct *leader;
	bool alive;

	rcu_read_lock();
	leader = pid_task(owner->process, PIDTYPE_TGID);
	alive = leader && atomic_read(&leader->signal->live);
	rcu_read_unlock();
	return alive;
}

/* A descriptor that is passed on, or kept while privileges are dropped, is of no use. */
bool ibudget_may_use(const struct ibudget_owner *owner)
{
	const struct cred *caller = current_cred(), *opener = owner->cred;

	return uid_eq(caller->uid, opener->uid) && uid_eq(caller->euid, opener->euid) &&
	       gid_eq(caller->gid, opener->gid) && gid_eq(caller->egid, opener->egid) &&
	       caller->user_ns == opener->user_ns &&
	       cap_issubset(opener->cap_permitted, caller->cap_permitted);
}

/* Being the tracer proves that the kernel's own attach check, with its LSMs, has passed. */
bool ibudget_may_arm(struct task_struct *task)
{
	struct task_struct *tracer;
	bool allowed;

	if (task == current)
		return true;
	rcu_read_lock();
	tracer = ptrace_parent(task);
	allowed = tracer && same_thread_group(tracer, current);
	rcu_read_unlock();
	return allowed;
}

static bool controls(const struct ibudget_owner *owner, struct task_struct *task)
{
	const struct cred *cred = __task_cred(task);

	/* A process has no secrets from itself, until it becomes another program. */
	if (task_tgid(task) == owner->process && READ_ONCE(task->self_exec_id) == owner->exec_id &&
	    cred->user_ns == owner->cred->user_ns && uid_eq(cred->euid, owner->cred->euid))
		return true;
	return ibudget_could_attach(owner->cred, owner->privileged, task);
}

bool ibudget_may_control(const struct ibudget_owner *owner, struct task_struct *task)
{
	bool allowed;

	task_lock(task);
	rcu_read_lock();
	allowed = controls(owner, task);
	rcu_read_unlock();
	task_unlock(task);
	return allowed;
}

/* For a caller that is not the owner: a hidden process may budget itself, and is still hidden. */
bool ibudget_may_see(const struct ibudget_owner *owner, struct task_struct *task)
{
	bool allowed;

	task_lock(task);
	rcu_read_lock();
	allowed = same_thread_group(current, task) ||
		  ibudget_could_attach(owner->cred, owner->privileged, task);
	rcu_read_unlock();
	task_unlock(task);
	return allowed && ibudget_may_use(owner);
}

/* Takes no lock, so it serves in any context but NMI. */
bool ibudget_may_control_current(const struct ibudget_owner *owner)
{
	bool allowed;

	rcu_read_lock();
	allowed = controls(owner, current);
	rcu_read_unlock();
	return allowed;
}

/* At sched_process_exec. */
bool ibudget_may_follow_exec(const struct ibudget_owner *owner, const struct linux_binprm *bprm)
{
	return !ibudget_exec_is_secret(bprm) && !ibudget_nondumpable_ns(current) &&
	       ibudget_could_attach(owner->cred, owner->privileged, current);
}
