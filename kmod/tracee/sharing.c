// SPDX-License-Identifier: GPL-2.0

#include <linux/file.h>
#include <linux/mm.h>
#include <linux/sched/mm.h>

#include "compat/files.h"
#include "tracee/sharing.h"

/* A larger table would keep its spinlock for too long, and goes unaccounted for. */
#define MAX_TABLE_SIZE (1U << 20)

static void note_file(struct ibudget_census *census, const struct file *file)
{
	unsigned int i;

	if (file_inode(file) != census->inode || !ibudget_file_is_counted(file) ||
	    census->nr_found == IBUDGET_CENSUS_FILES)
		return;
	for (i = 0; i < census->nr_found; i++)
		if (census->found[i] == file)
			return;
	census->found[census->nr_found++] = file;
}

static int note_descriptor(const void *census, struct file *file, unsigned int fd)
{
	note_file((struct ibudget_census *)census, file);
	return ibudget_census_is_complete(census);
}

static bool is_too_large(struct files_struct *files)
{
	unsigned int size;

	rcu_read_lock();
	size = files_fdtable(files)->max_fds;
	rcu_read_unlock();
	return size > MAX_TABLE_SIZE;
}

static void note_descriptors(struct ibudget_census *census, struct task_struct *task)
{
	task_lock(task);
	if (task->files && task->files != census->last_table && !is_too_large(task->files))
		iterate_fd(task->files, 0, note_descriptor, census);
	census->last_table = task->files;
	task_unlock(task);
}

static void note_mappings(struct ibudget_census *census, struct task_struct *task)
{
	struct mm_struct *mm = get_task_mm(task);
	struct vm_area_struct *vma;

	if (!mm)
		return;
	if (mm != census->last_mm && !mmap_read_lock_killable(mm)) {
		VMA_ITERATOR(vmas, mm, 0);

		while (!ibudget_census_is_complete(census) && (vma = vma_next(&vmas)))
			if (vma->vm_file)
				note_file(census, vma->vm_file);
		mmap_read_unlock(mm);
	}
	census->last_mm = mm;
	mmput(mm);
}

void ibudget_census_begin(struct ibudget_census *census, struct file *file)
{
	*census =
		(struct ibudget_census){ file_inode(file), ibudget_count_files(file_inode(file)) };
	note_file(census, file);
}

void ibudget_census_add(struct ibudget_census *census, struct task_struct *task)
{
	might_sleep();
	if (!ibudget_census_is_complete(census))
		note_descriptors(census, task);
	if (!ibudget_census_is_complete(census) && !ibudget_is_pipe(census->inode))
		note_mappings(census, task);
}

static struct file *get_mapped_file(struct task_struct *task, unsigned long address)
{
	struct mm_struct *mm = get_task_mm(task);
	struct vm_area_struct *vma;
	struct file *file = NULL;

	if (!mm)
		return NULL;
	if (!mmap_read_lock_killable(mm)) {
		vma = vma_lookup(mm, address);
		if (vma && vma->vm_file && (vma->vm_flags & VM_MAYSHARE))
			file = get_file(vma->vm_file);
		mmap_read_unlock(mm);
	}
	mmput(mm);
	return file;
}

struct file *ibudget_object_file(struct task_struct *task, const struct ibudget_object *object)
{
	struct file *file;

	if (object->fd < 0)
		return get_mapped_file(task, object->address);
	file = ibudget_get_file(task, object->fd);
	if (!file || ibudget_is_pipe(file_inode(file)))
		return file;
	fput(file);
	return NULL;
}
