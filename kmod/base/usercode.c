// SPDX-License-Identifier: GPL-2.0

#include <linux/mm.h>
#include <linux/uaccess.h>
#include <linux/userfaultfd_k.h>

#include "base/usercode.h"

static unsigned int properties_of(unsigned long address)
{
	struct vm_area_struct *vma = vma_lookup(current->mm, address);
	unsigned int properties = 0;

	if (!vma)
		return IBUDGET_PAGE_PRIVATE | IBUDGET_PAGE_UNSERVED;
	if (vma->vm_flags & VM_EXEC)
		properties |= IBUDGET_PAGE_EXECUTABLE;
	if (!vma_is_anonymous(vma) &&
	    (vma->vm_flags & (VM_EXEC | VM_WRITE | VM_MAYSHARE)) == VM_EXEC)
		properties |= IBUDGET_PAGE_FIXED;
	if (!(vma->vm_flags & VM_MAYSHARE))
		properties |= IBUDGET_PAGE_PRIVATE;
	return properties | (userfaultfd_armed(vma) ? 0 : IBUDGET_PAGE_UNSERVED);
}

/* Whether both the first byte and the last have the IBUDGET_PAGE_* @property. */
bool ibudget_usercode_is(unsigned long address, size_t size, unsigned int property)
{
	if (mmap_read_lock_killable(current->mm))
		return false;
	property &= properties_of(address);
	if (offset_in_page(address) + size > PAGE_SIZE)
		property &= properties_of(address + size - 1);
	mmap_read_unlock(current->mm);
	return property;
}

/* A thread may be able to run code that it cannot read. */
bool ibudget_usercode_read(unsigned long address, void *bytes, size_t size)
{
	return address < TASK_SIZE_MAX &&
	       (!copy_from_user(bytes, (void __user *)address, size) ||
		access_process_vm(current, address, bytes, size, FOLL_FORCE) == size);
}

/* The same for code that may never run. It may be read from a file, but no userfaultfd hears of it. */
bool ibudget_usercode_read_ahead(unsigned long address, void *bytes, size_t size)
{
	return !copy_from_user_nofault(bytes, (void __user *)address, size) ||
	       (ibudget_usercode_is(address, size, IBUDGET_PAGE_UNSERVED) &&
		ibudget_usercode_read(address, bytes, size));
}
