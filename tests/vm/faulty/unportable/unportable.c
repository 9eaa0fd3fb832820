// SPDX-License-Identifier: GPL-2.0
/* A module that links against Debian's kernel and not against mainline. It is never loaded. */
#include <linux/module.h>
#include <linux/task_work.h>

static struct callback_head work;

static int __init unportable_init(void)
{
	return task_work_add(current, &work, TWA_RESUME);
}
module_init(unportable_init);

MODULE_DESCRIPTION("An import that scripts/check-imports must refuse");
MODULE_LICENSE("GPL");
