/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Whether a process outside a session has opened a pipe or a nameless file of its threads. An inode
 * knows how many open files it has. Any that a *census* of those threads cannot account for is
 * another process's, so no other process has to be looked at.
 */
#ifndef IBUDGET_SHARING_H
#define IBUDGET_SHARING_H

#include <linux/fs.h>
#include <linux/ibudget.h>

/* Any more go unaccounted for, which errs on the side of doubt. */
#define IBUDGET_CENSUS_FILES 32

/* The pointers hold no references, and are only compared. */
struct ibudget_census {
	const struct inode *inode;
	unsigned int total;
	unsigned int nr_found;
	const struct file *found[IBUDGET_CENSUS_FILES];
	const struct files_struct *last_table;
	const struct mm_struct *last_mm;
};

/* Returns a reference, or NULL. */
struct file *ibudget_object_file(struct task_struct *task, const struct ibudget_object *object);
void ibudget_census_begin(struct ibudget_census *census, struct file *file);
void ibudget_census_add(struct ibudget_census *census, struct task_struct *task);

static inline bool ibudget_census_is_complete(const struct ibudget_census *census)
{
	return census->nr_found >= census->total;
}

#endif
