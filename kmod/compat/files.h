/* SPDX-License-Identifier: GPL-2.0 */
/*
 * How many open files an inode has. Mirrors the counts that fifo_open() and do_dentry_open() keep,
 * and fget_task(), which is not exported: Linux 6.1 to 7.3.
 */
#ifndef IBUDGET_FILES_H
#define IBUDGET_FILES_H

#include <linux/fdtable.h>
#include <linux/magic.h>
#include <linux/pipe_fs_i.h>
#include <linux/sched/task.h>

static inline bool ibudget_is_pipe(const struct inode *inode)
{
	return inode->i_sb->s_magic == PIPEFS_MAGIC;
}

/* A pipe that has never been opened by a path has none that count. */
static inline unsigned int ibudget_count_files(struct inode *inode)
{
	const struct pipe_inode_info *pipe;
	unsigned int count = 0;

	/* The count of writers is negative while the file is being executed. */
	if (!ibudget_is_pipe(inode))
		return max(atomic_read(&inode->i_writecount), 0) + atomic_read(&inode->i_readcount);
	spin_lock(&inode->i_lock);
	pipe = inode->i_pipe;
	/* Both counters start at 1, and each open() moves one of them on. */
	if (pipe && (READ_ONCE(pipe->r_counter) != 1 || READ_ONCE(pipe->w_counter) != 1))
		count = pipe->files;
	spin_unlock(&inode->i_lock);
	return count;
}

/* The first file of a memfd, or of anonymous shared memory, is in neither of its inode's counts. */
static inline bool ibudget_file_is_counted(const struct file *file)
{
	fmode_t access = file->f_mode & (FMODE_READ | FMODE_WRITE);

	if (ibudget_is_pipe(file_inode(file)))
		return !!access;
	return access == FMODE_READ || (file->f_mode & FMODE_WRITER);
}

static inline struct file *ibudget_get_file(struct task_struct *task, unsigned int fd)
{
	struct file *file = NULL;

	task_lock(task);
	if (task->files) {
		spin_lock(&task->files->file_lock);
		file = files_lookup_fd_locked(task->files, fd);
		file = file ? get_file(file) : NULL;
		spin_unlock(&task->files->file_lock);
	}
	task_unlock(task);
	return file;
}

#endif
