/* SPDX-License-Identifier: GPL-2.0 */
/* Which CPU this is, and what is published about the counters of its family. */
#ifndef IBUDGET_CLI_FAMILY_H
#define IBUDGET_CLI_FAMILY_H

#include <stdbool.h>
#include <stdint.h>

struct family {
	const char *name;
	const char *vendor; /* as in /proc/cpuinfo, or NULL for any */
	const uint16_t *members; /* ends with 0; NULL for all from @first on */
	unsigned int first;
	unsigned int margin; /* the least, however little skid is measured */
	unsigned int min_period;
	unsigned int models; /* a bit for each enum ibudget_model that is worth trying */
	const char *source;
};

struct cpu {
	char vendor[32];
	char name[128];
	char stepping[32];
	char microcode[32];
	unsigned int number; /* x86: the family times 256, plus the model. Arm: the part. */
	bool is_virtual;
	bool tells_if_virtual;
	const struct family *family;
};

const struct cpu *this_cpu(void);

#endif
