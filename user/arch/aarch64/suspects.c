// SPDX-License-Identifier: GPL-2.0
#include "arch/suspects.h"

/* Linux gives user mode none. */
bool arch_has_transactions(const char *path __always_unused)
{
	return false;
}

/* There is no such workload. */
bool arch_has_avoidable(const uint8_t *code __always_unused, size_t size __always_unused)
{
	return false;
}
