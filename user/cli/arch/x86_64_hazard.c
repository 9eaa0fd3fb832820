// SPDX-License-Identifier: GPL-2.0
#include <stddef.h>

#include "schedule/hazard.h"

/* An atomic is one instruction, which no interrupt splits. */
const struct hazard *arch_hazard(const char *path)
{
	(void)path;
	return NULL;
}
