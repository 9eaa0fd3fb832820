/* SPDX-License-Identifier: GPL-2.0 */
/* What the kernel knows of the module. */
#ifndef MODULE_H
#define MODULE_H

#include <fcntl.h>

#include "check.h"

/* Each open file is one, and so is each thread that the module could still hold or step. */
static inline long module_users(void)
{
	int fd = SYS(open("/sys/module/ibudget/refcnt", O_RDONLY));
	char text[16] = "";

	CHECK(read(fd, text, sizeof(text) - 1) > 0);
	close(fd);
	return strtol(text, NULL, 10);
}

#endif
