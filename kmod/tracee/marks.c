// SPDX-License-Identifier: GPL-2.0

#include <linux/file.h>
#include <linux/highmem.h>
#include <linux/sched/mm.h>
#include <linux/uio.h>
#include <linux/userfaultfd_k.h>

#include "arch/arch.h"
#include "compat/version.h"
#include "tracee/marks.h"
#include "tracee/memory.h"

/* A private copy of a page of a file. */
struct copied_page {
	unsigned long address;
	struct page *page; /* pinned */
	struct file *file; /* with a reference */
	loff_t offset;
};

static bool can_have_marks(struct vm_area_struct *vma)
{
	return vma && vma->vm_file && S_ISREG(file_inode(vma->vm_file)->i_mode) &&
	       (vma->vm_flags & (VM_EXEC | VM_MAYSHARE)) == VM_EXEC && !userfaultfd_armed(vma);
}

static bool is_markable(struct task_struct *task, unsigned long address)
{
	struct mm_struct *mm = get_task_mm(task);
	bool markable = false;

	if (mm && !mmap_read_lock_killable(mm)) {
		markable = can_have_marks(vma_lookup(mm, address));
		mmap_read_unlock(mm);
	}
	if (mm)
		mmput(mm);
	return markable;
}

int ibudget_marks_place(struct task_struct *task, unsigned long address)
{
	u8 code[IBUDGET_MARK_CONTEXT];

	might_sleep();
	if (!is_markable(task, address) ||
	    access_process_vm(task, address, code, sizeof(code), FOLL_FORCE) != sizeof(code) ||
	    !ibudget_arch_takes_mark(address, code[1]))
		return 0;
	if (code[0] != IBUDGET_UNMARKED_BYTE)
		return code[0] == IBUDGET_MARKED_BYTE;
	code[0] = IBUDGET_MARKED_BYTE;
	return access_process_vm(task, address, code, 1, FOLL_FORCE | FOLL_WRITE);
}

static bool pin_if_copied(struct vm_area_struct *vma, struct copied_page *copy)
{
	if (ibudget_pin_remote_page(vma->vm_mm, copy->address, FOLL_FORCE, &copy->page, NULL) != 1)
		return false;
	if (!folio_test_anon(page_folio(copy->page))) {
		unpin_user_page(copy->page);
		return false;
	}
	copy->file = get_file(vma->vm_file);
	copy->offset = ((loff_t)vma->vm_pgoff << PAGE_SHIFT) + (copy->address - vma->vm_start);
	return true;
}

static bool is_dying(struct task_struct *task)
{
	return fatal_signal_pending(task) || (READ_ONCE(task->flags) & PF_EXITING);
}

/* Finds the first that can have marks, from @copy->address on. A mapping can be of any size. */
static bool find_copied_page(struct task_struct *task, struct mm_struct *mm,
			     struct copied_page *copy)
{
	struct vm_area_struct *vma;
	bool found = false;

	if (mmap_read_lock_killable(mm))
		return false;
	while (!found && !is_dying(task) && (vma = find_vma(mm, copy->address))) {
		copy->address = max(copy->address, vma->vm_start);
		if (!can_have_marks(vma) || !vma->anon_vma)
			copy->address = vma->vm_end;
		else if (pin_if_copied(vma, copy))
			found = true;
		else
			copy->address += PAGE_SIZE;
		cond_resched();
	}
	mmap_read_unlock(mm);
	return found;
}

/* Through the page cache, as the mapping does: O_DIRECT would refuse a read that is not aligned. */
static ssize_t read_cached(struct file *file, void *bytes, size_t size, loff_t offset)
{
	struct kvec vector = { bytes, size };
	struct iov_iter iter;
	struct kiocb request;

	init_sync_kiocb(&request, file);
	request.ki_flags &= ~IOCB_DIRECT;
	request.ki_pos = offset;
	iov_iter_kvec(&iter, READ, &vector, 1, size);
	return vfs_iocb_iter_read(file, &request, &iter);
}

/* The file is read in small pieces, since no allocation may keep a mark from going. */
static void unmark_page(struct task_struct *task, u64 exec_id, const struct copied_page *copy)
{
	u8 now[64], original[sizeof(now) + IBUDGET_MARK_CONTEXT - 1];

	for (size_t start = 0; start < PAGE_SIZE; start += sizeof(now)) {
		ssize_t size;

		memcpy_from_page(now, copy->page, start, sizeof(now));
		if (!memchr(now, IBUDGET_MARKED_BYTE, sizeof(now)))
			continue;
		size = read_cached(copy->file, original, sizeof(original), copy->offset + start);
		for (ssize_t i = 0; i + IBUDGET_MARK_CONTEXT <= size; i++) {
			unsigned long address = copy->address + start + i;

			if (now[i] == IBUDGET_MARKED_BYTE && original[i] == IBUDGET_UNMARKED_BYTE &&
			    ibudget_arch_takes_mark(address, original[i + 1]))
				ibudget_memory_poke(task, exec_id, address, &original[i], 1);
		}
	}
}

void ibudget_marks_remove(struct task_struct *task)
{
	/* Ahead of the mm, so that what is found in one program is never written to the next. */
	u64 exec_id = smp_load_acquire(&task->self_exec_id);
	struct mm_struct *mm = get_task_mm(task);
	struct copied_page copy = {};

	might_sleep();
	if (!mm)
		return;
	for (; find_copied_page(task, mm, &copy); copy.address += PAGE_SIZE) {
		unmark_page(task, exec_id, &copy);
		unpin_user_page(copy.page);
		fput(copy.file);
	}
	mmput(mm);
}

/* The code cannot always be read here, and a released sibling may have unmarked it just now. */
bool ibudget_faults_note(struct ibudget_faults *faults, unsigned long pc)
{
	if (pc == faults->own_pc) {
		faults->own_pc = 0;
		return false;
	}
	faults->unjudged_pc = pc;
	return true;
}

bool ibudget_faults_judge(struct ibudget_faults *faults, unsigned long pc)
{
	bool has_faulted = faults->unjudged_pc && faults->unjudged_pc == pc;

	faults->unjudged_pc = 0;
	if (faults->own_pc != pc)
		faults->own_pc = 0;
	if (!has_faulted)
		return false;
	if (ibudget_arch_is_marked(pc))
		return true;
	faults->own_pc = pc;
	return false;
}
