// SPDX-License-Identifier: GPL-2.0

#include <linux/completion.h>
#include <linux/highmem.h>
#include <linux/module.h>
#include <linux/pkeys.h>
#include <linux/sched/mm.h>
#include <linux/uaccess.h>
#include <linux/userfaultfd_k.h>
#include <asm/mmu_context.h>

#include "compat/files.h"
#include "compat/task.h"
#include "compat/version.h"
#include "tracee/memory.h"

/* The thread may be stopped first, or its page be up to a userfaultfd that a held thread serves. */
#define TRANSFER_TIMEOUT (HZ / 4)
/* A page that one try has brought in is there for the next, unless it is reclaimed at once. */
#define TRIES_FOR_A_PAGE 8

/* One copy, within a page. The ioctl holds a reference, and so does the thread that is to make it. */
struct ibudget_transfer {
	refcount_t refs;
	struct ibudget_quota *quota;
	struct completion done;
	unsigned long address;
	unsigned int length;
	bool write;
	int error;
	u8 bytes[];
};

void ibudget_memory_vouch(struct ibudget_memory *memory, u64 exec_id, bool grants)
{
	WRITE_ONCE(memory->exec_id, exec_id);
	WRITE_ONCE(memory->granted, grants);
	WRITE_ONCE(memory->vouched, true);
}

bool ibudget_memory_is_vouched(const struct ibudget_memory *memory)
{
	return READ_ONCE(memory->vouched) &&
	       READ_ONCE(memory->exec_id) == READ_ONCE(memory->kick->task->self_exec_id);
}

bool ibudget_memory_is_granted(const struct ibudget_memory *memory)
{
	return READ_ONCE(memory->granted) && ibudget_memory_is_vouched(memory);
}

void ibudget_memory_exec(struct ibudget_memory *memory, const struct linux_binprm *bprm)
{
	WRITE_ONCE(memory->parting_address, 0);
	if (memory->budget->denied || ibudget_exec_changes_domain(bprm) ||
	    READ_ONCE(memory->exec_id) + 1 != current->self_exec_id)
		WRITE_ONCE(memory->vouched, false);
	else /* Pairs with ibudget_memory_part(). */
		smp_store_release(&memory->exec_id, current->self_exec_id);
}

void ibudget_memory_poke(struct task_struct *task, u64 exec_id, unsigned long address, void *bytes,
			 int size)
{
	struct rw_semaphore *lock = &task->signal->exec_update_lock;

	if (down_read_killable(lock))
		return;
	if (task->self_exec_id == exec_id)
		access_process_vm(task, address, bytes, size, FOLL_FORCE | FOLL_WRITE);
	up_read(lock);
}

void ibudget_memory_inherit_parting(struct ibudget_memory *memory,
				    const struct ibudget_memory *creator)
{
	if (memory->kick->task->mm == current->mm)
		return;
	memory->parting_address = READ_ONCE(creator->parting_address);
	memory->parting_value = READ_ONCE(creator->parting_value);
	memory->exec_id = memory->kick->task->self_exec_id;
}

/* Only to a page: access_process_vm() would go on to a device's ->access(). */
static void store_word(struct mm_struct *mm, unsigned long address, u32 value)
{
	struct page *page;

	if (mmap_read_lock_killable(mm))
		return;
	if (vma_lookup(mm, address) &&
	    ibudget_pin_remote_page(mm, address, FOLL_WRITE, &page, NULL) == 1) {
		memcpy_to_page(page, offset_in_page(address), (char *)&value, sizeof(value));
		unpin_user_pages_dirty_lock(&page, 1, true);
	}
	mmap_read_unlock(mm);
}

void ibudget_memory_part(struct ibudget_memory *memory)
{
	/* Ahead of the address, which an execve drops before it renews this. */
	u64 exec_id = smp_load_acquire(&memory->exec_id);
	unsigned long address = READ_ONCE(memory->parting_address);
	struct task_struct *task = memory->kick->task;
	struct mm_struct *mm;

	if (!address || down_read_killable(&task->signal->exec_update_lock))
		return;
	mm = task->self_exec_id == exec_id ? get_task_mm(task) : NULL;
	if (mm) {
		store_word(mm, untagged_addr(address), memory->parting_value);
		mmput(mm);
	}
	up_read(&task->signal->exec_update_lock);
}

/* The key that all memory starts with can be closed too, by a register of the thread's. */
void ibudget_memory_note_keys(struct ibudget_memory *memory)
{
	struct vm_area_struct plain = { .vm_mm = current->mm };

	WRITE_ONCE(memory->key_bars_reads, !arch_vma_access_permitted(&plain, false, false, false));
	WRITE_ONCE(memory->key_bars_writes, !arch_vma_access_permitted(&plain, true, false, false));
}

/* Unlike registers, the memory of a hidden process is closed to a child with its descriptor. */
int ibudget_memory_check(const struct ibudget_memory *memory)
{
	if (ibudget_budget_has_ended(memory->budget))
		return -ESRCH;
	if (READ_ONCE(memory->budget->denied) ||
	    !ibudget_may_control(memory->owner, memory->kick->task) ||
	    !ibudget_may_see(memory->owner, memory->kick->task))
		return -EPERM;
	/* A thread that has given up its mm passes for dumpable. It has set this flag by then. */
	if (READ_ONCE(memory->kick->task->flags) & PF_EXITING)
		return -ESRCH;
	return ibudget_memory_is_granted(memory) ? 0 : -EACCES;
}

int ibudget_memory_lock(const struct ibudget_memory *memory)
{
	int error = down_read_killable(&memory->kick->task->signal->exec_update_lock);

	if (error)
		return error;
	error = ibudget_memory_check(memory);
	if (error)
		ibudget_memory_unlock(memory);
	return error;
}

void ibudget_memory_unlock(const struct ibudget_memory *memory)
{
	up_read(&memory->kick->task->signal->exec_update_lock);
}

static struct ibudget_transfer *create_transfer(struct ibudget_quota *quota,
						const struct ibudget_copy *copy)
{
	unsigned int length =
		min_t(size_t, copy->length, PAGE_SIZE - offset_in_page(copy->address));
	struct ibudget_transfer *transfer =
		ibudget_quota_alloc(quota, sizeof(*transfer) + length, GFP_KERNEL);

	if (IS_ERR(transfer))
		return transfer;
	refcount_set(&transfer->refs, 1);
	init_completion(&transfer->done);
	transfer->quota = quota;
	transfer->address = copy->address;
	transfer->length = length;
	transfer->write = copy->flags & IBUDGET_M_WRITE;
	/* A thread can be in its page fault for long after the file is closed. */
	__module_get(THIS_MODULE);
	return transfer;
}

static void put_transfer(struct ibudget_transfer *transfer)
{
	if (!refcount_dec_and_test(&transfer->refs))
		return;
	ibudget_quota_free(transfer->quota, transfer, sizeof(*transfer) + transfer->length);
	module_put(THIS_MODULE);
}

/* No execve comes between the check and the mm that it was made for. */
static struct mm_struct *get_checked_mm(struct ibudget_memory *memory)
{
	struct rw_semaphore *lock = &memory->kick->task->signal->exec_update_lock;
	struct mm_struct *mm;
	int error = down_read_killable(lock);

	if (error)
		return ERR_PTR(error);
	mm = get_task_mm(memory->kick->task);
	error = mm ? ibudget_memory_check(memory) : -ESRCH;
	up_read(lock);
	if (error && mm)
		mmput(mm);
	return error ? ERR_PTR(error) : mm;
}

/* The second check is for a sibling that hides the process, and then opens a secret. */
int ibudget_memory_borrow(struct ibudget_memory *memory, int fd)
{
	int result = ibudget_memory_lock(memory);
	struct file *file;

	if (result)
		return result;
	file = ibudget_get_file(memory->kick->task, fd);
	result = ibudget_memory_check(memory) ?: file ? 0 : -EBADF;
	ibudget_memory_unlock(memory);
	result = result ?: ibudget_receive_fd(file, O_CLOEXEC);
	if (file)
		fput(file);
	return result;
}

/* Of any other key, and of memory tags, only a copy by the thread can tell. */
static bool keys_allow(const struct ibudget_memory *memory, struct vm_area_struct *vma, bool write)
{
	if (vma_pkey(vma) || (write && (vma->vm_flags & VM_MTE)))
		return false;
	return !(write ? READ_ONCE(memory->key_bars_writes) : READ_ONCE(memory->key_bars_reads));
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
static int try_copy(struct ibudget_memory *memory, struct mm_struct *mm,
		    struct ibudget_transfer *transfer)
{
	unsigned long address = untagged_addr(transfer->address);
	size_t offset = offset_in_page(address);
	struct vm_area_struct *vma;
	struct page *page;
	int locked = 1;
	bool pinned;

	if (mmap_read_lock_killable(mm))
		return -EIO;
	vma = vma_lookup(mm, address);
	pinned = vma && keys_allow(memory, vma, transfer->write) &&
		 pin_page(vma, address, transfer->write, &page, &locked);
	if (pinned && locked && transfer->write)
		memcpy_to_page(page, offset, transfer->bytes, transfer->length);
	else if (pinned && locked)
		memcpy_from_page(transfer->bytes, page, offset, transfer->length);
	if (locked)
		mmap_read_unlock(mm);
	if (!pinned)
		return -EIO;
	unpin_user_pages_dirty_lock(&page, 1, transfer->write && locked);
	return locked ? 0 : -EAGAIN;
}

static int copy_from_outside(struct ibudget_memory *memory, struct ibudget_transfer *transfer)
{
	struct mm_struct *mm = get_checked_mm(memory);
	int error = -EAGAIN;

	if (IS_ERR(mm))
		return PTR_ERR(mm);
	for (int i = 0; i < TRIES_FOR_A_PAGE && error == -EAGAIN; i++)
		error = try_copy(memory, mm, transfer);
	mmput(mm);
	return error ? -EIO : 0;
}

void ibudget_memory_run_transfer(struct ibudget_memory *memory)
{
	struct ibudget_transfer *transfer = xchg(&memory->transfer, NULL);
	void __user *address;

	if (!transfer)
		return;
	might_sleep();
	address = (void __user *)transfer->address;
	/* The thread may have run, and become another program, since the ioctl looked. */
	if (memory->budget->denied || !ibudget_memory_is_granted(memory) ||
	    !ibudget_may_control_current(memory->owner))
		transfer->error = -EPERM;
	else if (transfer->write ? copy_to_user(address, transfer->bytes, transfer->length) :
				   copy_from_user(transfer->bytes, address, transfer->length))
		transfer->error = -EIO;
	complete(&transfer->done);
	put_transfer(transfer);
}

static int copy_by_thread(struct ibudget_memory *memory, struct ibudget_transfer *transfer)
{
	int error = ibudget_memory_check(memory);
	long left;

	if (error)
		return error;
	if (!READ_ONCE(memory->budget->held))
		return -EAGAIN;
	refcount_inc(&transfer->refs);
	if (cmpxchg(&memory->transfer, NULL, transfer)) {
		put_transfer(transfer);
		return -EAGAIN;
	}
	wake_up(&memory->kick->hold);
	left = wait_for_completion_killable_timeout(&transfer->done, TRANSFER_TIMEOUT);
	if (left > 0)
		return transfer->error;
	if (cmpxchg(&memory->transfer, transfer, NULL) == transfer)
		put_transfer(transfer);
	return left ? -EINTR : -EAGAIN;
}

/* The bytes pass through the kernel, so that the caller's page faults cannot stretch the checks. */
int ibudget_memory_copy(struct ibudget_memory *memory, struct ibudget_quota *quota,
			const struct ibudget_copy *copy)
{
	struct ibudget_transfer *transfer = create_transfer(quota, copy);
	void __user *buffer = u64_to_user_ptr(copy->buffer);
	int result;

	if (IS_ERR(transfer))
		return PTR_ERR(transfer);
	if (transfer->write && copy_from_user(transfer->bytes, buffer, transfer->length))
		result = -EFAULT;
	else if (copy->flags & IBUDGET_M_BY_THREAD)
		result = copy_by_thread(memory, transfer);
	else
		result = copy_from_outside(memory, transfer);
	/* A sibling may have hidden the process meanwhile, and then have put a secret there. */
	if (!result && !transfer->write)
		result = ibudget_memory_check(memory);
	if (!result && !transfer->write && copy_to_user(buffer, transfer->bytes, transfer->length))
		result = -EFAULT;
	result = result ?: transfer->length;
	put_transfer(transfer);
	return result;
}
