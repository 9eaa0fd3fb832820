/* SPDX-License-Identifier: GPL-2.0 */
/* What a process has that a run could leave behind. */
#ifndef IBUDGET_SIM_CENSUS_H
#define IBUDGET_SIM_CENSUS_H

#include <stdbool.h>
#include <stddef.h>

struct census {
	size_t bytes; /* allocated on the heap */
	size_t descriptors;
	size_t mapped_files; /* shared memory too */
	bool has_child; /* living, or not waited for */
};

struct census census_take(void);

#endif
