// SPDX-License-Identifier: GPL-2.0

#include <linux/cred.h>
#include <linux/list.h>
#include <linux/moduleparam.h>
#include <linux/mutex.h>
#include <linux/sizes.h>
#include <linux/slab.h>
#include <linux/user_namespace.h>

#include "base/quota.h"
#include "base/unload.h"

static unsigned int max_threads = 4096;
module_param(max_threads, uint, 0644);
MODULE_PARM_DESC(max_threads, "Threads that one user may have under budget");

static unsigned long max_memory = SZ_64M;
module_param(max_memory, ulong, 0644);
MODULE_PARM_DESC(max_memory, "Bytes that the module may allocate for one user");

struct ibudget_quota {
	struct list_head node; /* under quotas_lock, as is @sessions */
	unsigned int sessions;
	kuid_t uid;
	atomic_long_t threads;
	atomic_long_t bytes;
};

static LIST_HEAD(quotas);
static DEFINE_MUTEX(quotas_lock);

static bool try_take(atomic_long_t *used, unsigned long amount, unsigned long limit)
{
	long before = atomic_long_read(used);

	do {
		if (amount > limit || before > limit - amount)
			return false;
	} while (!atomic_long_try_cmpxchg(used, &before, before + amount));
	return true;
}

static bool take(atomic_long_t *used, unsigned long amount, unsigned long limit, gfp_t gfp)
{
	if (try_take(used, amount, limit))
		return true;
	if (!gfpflags_allow_blocking(gfp))
		return false;
	/* Released threads count until they are freed. */
	rcu_barrier();
	flush_workqueue(ibudget_workqueue);
	return try_take(used, amount, limit);
}

/* Returns 0 or -EDQUOT. Any context that @gfp suits, but the module's own workqueue. */
int ibudget_quota_charge(struct ibudget_quota *quota, size_t bytes, gfp_t gfp)
{
	return take(&quota->bytes, bytes, READ_ONCE(max_memory), gfp) ? 0 : -EDQUOT;
}

void ibudget_quota_refund(struct ibudget_quota *quota, size_t bytes)
{
	atomic_long_sub(bytes, &quota->bytes);
}

/* Zeroed memory that is charged to @quota and to the memory cgroup; or an ERR_PTR(). */
void *ibudget_quota_alloc(struct ibudget_quota *quota, size_t bytes, gfp_t gfp)
{
	void *memory;

	if (ibudget_quota_charge(quota, kmalloc_size_roundup(bytes), gfp))
		return ERR_PTR(-EDQUOT);
	memory = kzalloc(bytes, gfp | __GFP_ACCOUNT | __GFP_NOWARN);
	if (!memory)
		ibudget_quota_refund(quota, kmalloc_size_roundup(bytes));
	return memory ?: ERR_PTR(-ENOMEM);
}

/* It may hold a program's registers or memory. */
void ibudget_quota_free(struct ibudget_quota *quota, void *memory, size_t bytes)
{
	kfree_sensitive(memory);
	ibudget_quota_refund(quota, kmalloc_size_roundup(bytes));
}

/* A user's subordinate ids are that user's. Those of a container that root made are its own. */
static kuid_t current_payer(void)
{
	kuid_t payer = current_uid();
	struct user_namespace *ns;

	for (ns = current_user_ns(); ns->parent; ns = ns->parent)
		if (!uid_eq(ns->owner, GLOBAL_ROOT_UID))
			payer = ns->owner;
	return payer;
}

static struct ibudget_quota *find_or_create(kuid_t uid)
{
	struct ibudget_quota *quota;

	lockdep_assert_held(&quotas_lock);
	list_for_each_entry(quota, &quotas, node)
		if (uid_eq(quota->uid, uid))
			return quota;
	quota = kzalloc(sizeof(*quota), GFP_KERNEL_ACCOUNT);
	if (quota) {
		quota->uid = uid;
		list_add(&quota->node, &quotas);
	}
	return quota;
}

/* The caller's quota, charged with the @bytes of a new session; or an ERR_PTR(). */
struct ibudget_quota *ibudget_quota_get(size_t bytes)
{
	struct ibudget_quota *quota;
	int error;

	mutex_lock(&quotas_lock);
	quota = find_or_create(current_payer());
	if (quota)
		quota->sessions++;
	mutex_unlock(&quotas_lock);
	if (!quota)
		return ERR_PTR(-ENOMEM);

	/* A wait here would keep everyone from opening any misc device. */
	error = ibudget_quota_charge(quota, bytes, GFP_NOWAIT);
	if (error)
		ibudget_quota_put(quota, 0);
	return error ? ERR_PTR(error) : quota;
}

void ibudget_quota_put(struct ibudget_quota *quota, size_t bytes)
{
	ibudget_quota_refund(quota, bytes);
	mutex_lock(&quotas_lock);
	if (!--quota->sessions) {
		WARN_ON_ONCE(atomic_long_read(&quota->threads) || atomic_long_read(&quota->bytes));
		list_del(&quota->node);
		kfree(quota);
	}
	mutex_unlock(&quotas_lock);
}

unsigned int ibudget_quota_max_threads(void)
{
	return READ_ONCE(max_threads);
}

/* Returns 0 or -EUSERS, in the contexts of ibudget_quota_charge(). */
int ibudget_quota_add_thread(struct ibudget_quota *quota, gfp_t gfp)
{
	return take(&quota->threads, 1, ibudget_quota_max_threads(), gfp) ? 0 : -EUSERS;
}

void ibudget_quota_remove_thread(struct ibudget_quota *quota)
{
	atomic_long_dec(&quota->threads);
}
