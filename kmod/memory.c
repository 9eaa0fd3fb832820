// SPDX-License-Identifier: GPL-2.0

#include <linux/completion.h>
#include <linux/highmem.h>
#include <linux/module.h>
#include <linux/pkeys.h>
#include <linux/sched/mm.h>
#include <linux/slab.h>
#include <linux/uaccess.h>
#include <linux/userfaultfd_k.h>
#include <asm/mmu_context.h>

#include "compat.h"
#include "quota.h"
#include "thread.h"

/* The thread may be stopped first, or its page be up to a userfaultfd that a held thread serves. */
#define ERRAND_TIMEOUT (HZ / 4)
/* A page that one try has brought in is there for the next, unless it is reclaimed at once. */
#define TRIES_FOR_A_PAGE 8

/* One copy, within a page. The ioctl holds a reference, and so does the thread that is to make it. */
struct ibudget_errand {
	refcount_t refs;
	struct ibudget_quota *quota;
	struct completion done;
	unsigned long address;
	unsigned int length;
	bool write;
	int error;
	u8 bytes[];
};

void ibudget_memory_grant(struct ibudget_thread *t, u64 exec_id)
{
	t->memory.granted = true;
	t->memory.exec_id = exec_id;
}

bool ibudget_memory_is_granted(const struct ibudget_thread *t)
{
	return READ_ONCE(t->memory.granted) &&
	       READ_ONCE(t->memory.exec_id) == READ_ONCE(t->task->self_exec_id);
}

/*
 * SELinux, AppArmor and Smack set @per_clear when they relabel a thread, as the kernel does for any
 * setuid file. They would have asked whether a tracer may stay, but they do not know of an owner.
 */
void ibudget_memory_exec(struct ibudget_thread *t, const struct linux_binprm *bprm)
{
	if (t->denied || bprm->per_clear || t->memory.exec_id + 1 != current->self_exec_id)
		WRITE_ONCE(t->memory.granted, false);
	else
		WRITE_ONCE(t->memory.exec_id, current->self_exec_id);
}

/* The key that all memory starts with can be closed too, by a register of the thread's. */
void ibudget_memory_note_keys(struct ibudget_thread *t)
{
	struct vm_area_struct plain = { .vm_mm = current->mm };

	WRITE_ONCE(t->memory.key_bars_reads,
		   !arch_vma_access_permitted(&plain, false, false, false));
	WRITE_ONCE(t->memory.key_bars_writes,
		   !arch_vma_access_permitted(&plain, true, false, false));
}

/* Unlike registers, the memory of a hidden process is closed to a child with its descriptor. */
int ibudget_memory_check(struct ibudget_thread *t)
{
	if (ibudget_thread_ended(t))
		return -ESRCH;
	if (READ_ONCE(t->denied) || !ibudget_may_control(&t->session->owner, t->task) ||
	    !ibudget_may_see(&t->session->owner, t->task))
		return -EPERM;
	/* A thread that has given up its mm passes for dumpable. It has set this flag by then. */
	if (READ_ONCE(t->task->flags) & PF_EXITING)
		return -ESRCH;
	return ibudget_memory_is_granted(t) ? 0 : -EACCES;
}

static size_t bytes_for(unsigned int length)
{
	return kmalloc_size_roundup(sizeof(struct ibudget_errand) + length);
}

static struct ibudget_errand *create_errand(struct ibudget_quota *quota,
					    const struct ibudget_copy *copy)
{
	unsigned int length =
		min_t(size_t, copy->length, PAGE_SIZE - offset_in_page(copy->address));
	int error = ibudget_quota_charge(quota, bytes_for(length), GFP_KERNEL);
	struct ibudget_errand *errand;

	if (error)
		return ERR_PTR(error);
	errand = kzalloc(bytes_for(length), GFP_KERNEL_ACCOUNT);
	if (!errand) {
		ibudget_quota_refund(quota, bytes_for(length));
		return ERR_PTR(-ENOMEM);
	}
	refcount_set(&errand->refs, 1);
	init_completion(&errand->done);
	errand->quota = quota;
	errand->address = copy->address;
	errand->length = length;
	errand->write = copy->flags & IBUDGET_M_WRITE;
	/* A thread can be in its page fault for long after the file is closed. */
	__module_get(THIS_MODULE);
	return errand;
}

static void put_errand(struct ibudget_errand *errand)
{
	if (!refcount_dec_and_test(&errand->refs))
		return;
	ibudget_quota_refund(errand->quota, bytes_for(errand->length));
	kfree_sensitive(errand);
	module_put(THIS_MODULE);
}

/* As mm_access(): no execve comes between the check and the mm that it was made for. */
static struct mm_struct *get_checked_mm(struct ibudget_thread *t)
{
	struct rw_semaphore *lock = &t->task->signal->exec_update_lock;
	struct mm_struct *mm;
	int error = down_read_killable(lock);

	if (error)
		return ERR_PTR(error);
	mm = get_task_mm(t->task);
	error = mm ? ibudget_memory_check(t) : -ESRCH;
	up_read(lock);
	if (error && mm)
		mmput(mm);
	return error ? ERR_PTR(error) : mm;
}

/* Of any other key, and of memory tags, only a copy by the thread can tell. */
static bool keys_allow(const struct ibudget_thread *t, struct vm_area_struct *vma, bool write)
{
	if (vma_pkey(vma) || (write && (vma->vm_flags & VM_MTE)))
		return false;
	return !(write ? READ_ONCE(t->memory.key_bars_writes) :
			 READ_ONCE(t->memory.key_bars_reads));
}

/*
 * A userfaultfd is not waited for, since a held thread may be the one to serve it. It fails a fault
 * that may not give up the lock, which still waits for swap. But write protection can also be on a
 * file whose server never answers, and such waits must stay killable. With CONFIG_DEBUG_VM the kernel
 * logs the first kind of failure, as it does for /proc/PID/mem.
 */
static bool pin_page(struct vm_area_struct *vma, unsigned long address, bool write,
		     struct page **page, int *locked)
{
	unsigned int flags = write ? FOLL_WRITE : 0;

	if (userfaultfd_missing(vma) || userfaultfd_minor(vma))
		locked = NULL;
	else if (write && userfaultfd_wp(vma))
		flags |= FOLL_NOWAIT;
	return ibudget_pin_remote_page(vma->vm_mm, address, flags, page, locked) == 1;
}

/* Checks and copies under one hold of the lock. Returns -EAGAIN if the page's fault has broken it. */
static int try_copy(struct ibudget_thread *t, struct mm_struct *mm, struct ibudget_errand *errand)
{
	unsigned long address = untagged_addr(errand->address);
	size_t offset = offset_in_page(address);
	struct vm_area_struct *vma;
	struct page *page;
	int locked = 1;
	bool pinned;

	if (mmap_read_lock_killable(mm))
		return -EIO;
	vma = vma_lookup(mm, address);
	pinned = vma && keys_allow(t, vma, errand->write) &&
		 pin_page(vma, address, errand->write, &page, &locked);
	if (pinned && locked && errand->write)
		memcpy_to_page(page, offset, errand->bytes, errand->length);
	else if (pinned && locked)
		memcpy_from_page(errand->bytes, page, offset, errand->length);
	if (locked)
		mmap_read_unlock(mm);
	if (!pinned)
		return -EIO;
	unpin_user_pages_dirty_lock(&page, 1, errand->write && locked);
	return locked ? 0 : -EAGAIN;
}

static int copy_from_outside(struct ibudget_thread *t, struct ibudget_errand *errand)
{
	struct mm_struct *mm = get_checked_mm(t);
	int error = -EAGAIN;

	if (IS_ERR(mm))
		return PTR_ERR(mm);
	for (int i = 0; i < TRIES_FOR_A_PAGE && error == -EAGAIN; i++)
		error = try_copy(t, mm, errand);
	mmput(mm);
	return error ? -EIO : 0;
}

void ibudget_memory_run_errand(struct ibudget_thread *t)
{
	struct ibudget_errand *errand = xchg(&t->memory.errand, NULL);
	void __user *address;

	if (!errand)
		return;
	address = (void __user *)errand->address;
	/* The thread may have run, and become another program, since the ioctl looked. */
	if (t->denied || !ibudget_memory_is_granted(t) ||
	    !ibudget_may_control_current(&t->session->owner))
		errand->error = -EPERM;
	else if (errand->write ? copy_to_user(address, errand->bytes, errand->length) :
				 copy_from_user(errand->bytes, address, errand->length))
		errand->error = -EIO;
	complete(&errand->done);
	put_errand(errand);
}

static int copy_by_thread(struct ibudget_thread *t, struct ibudget_errand *errand)
{
	int error = ibudget_memory_check(t);
	long left;

	if (error)
		return error;
	if (!READ_ONCE(t->held))
		return -EAGAIN;
	refcount_inc(&errand->refs);
	if (cmpxchg(&t->memory.errand, NULL, errand)) {
		put_errand(errand);
		return -EAGAIN;
	}
	wake_up(&t->hold);
	left = wait_for_completion_killable_timeout(&errand->done, ERRAND_TIMEOUT);
	if (left > 0)
		return errand->error;
	if (cmpxchg(&t->memory.errand, errand, NULL) == errand)
		put_errand(errand);
	return left ? -EINTR : -EAGAIN;
}

/* The bytes pass through the kernel, so that the caller's page faults cannot stretch the checks. */
int ibudget_memory_copy(struct ibudget_thread *t, const struct ibudget_copy *copy)
{
	struct ibudget_errand *errand = create_errand(t->session->quota, copy);
	void __user *buffer = u64_to_user_ptr(copy->buffer);
	int result;

	if (IS_ERR(errand))
		return PTR_ERR(errand);
	if (errand->write && copy_from_user(errand->bytes, buffer, errand->length))
		result = -EFAULT;
	else if (copy->flags & IBUDGET_M_BY_THREAD)
		result = copy_by_thread(t, errand);
	else
		result = copy_from_outside(t, errand);
	/* A sibling may have hidden the process meanwhile, and then have put a secret there. */
	if (!result && !errand->write)
		result =
			ibudget_memory_check(t) ?:
				(copy_to_user(buffer, errand->bytes, errand->length) ? -EFAULT : 0);
	result = result ?: errand->length;
	put_errand(errand);
	return result;
}
