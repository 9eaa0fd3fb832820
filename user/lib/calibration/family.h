/* SPDX-License-Identifier: LGPL-2.1 */
/* Which CPU this is, and what is published about the counters of its family. */
#ifndef IBUDGET_LIB_CALIBRATION_FAMILY_H
#define IBUDGET_LIB_CALIBRATION_FAMILY_H

#include <sched.h>
#include <stdbool.h>
#include <stdint.h>

#define LARGEST_MARGIN 50000
/*
 * For a command that stops just once, on a CPU whose skid has no known limit. The longest that rr has
 * met is 28,400 branches, of two or three instructions each.
 */
#define SINGLE_STOP_MARGIN 100000

/* What speaks against a count of instructions, whatever a calibration finds. */
enum doubt {
	DOUBT_NONE,
	DOUBT_UNKNOWN, /* nothing is published */
	DOUBT_MISCOUNTS, /* in ways that a calibration can miss, so it is never called exact */
};

struct family_branches {
	unsigned int events; /* a bit for each enum ibudget_branch_event to try */
	/* The least of struct branch_calibration's, however little skid is measured. */
	unsigned int margin;
	unsigned int safe_margin;
};

struct family {
	const char *name;
	const char *vendor; /* as in /proc/cpuinfo, or NULL for any */
	const char *brand; /* how its model name there begins, or NULL for any */
	const uint16_t *members; /* ends with 0; NULL for all from @first on */
	unsigned int first;
	unsigned int margin; /* the least, however little skid is measured; 0 for LARGEST_MARGIN */
	unsigned int min_period; /* 0 if the driver takes any */
	unsigned int corrections; /* a bit for each enum ibudget_model to try after the plain one */
	unsigned int error_per_entry; /* the least, whatever a calibration finds */
	bool skids_far; /* now and then, past any margin that each stop could afford */
	struct family_branches branches;
	enum doubt doubt;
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
	bool has_transactions;
	const struct family *family;
};

/* One of @cpus, or of all if that is NULL. If they differ, the one with the most doubt. */
struct cpu cpu_identify(const cpu_set_t *cpus);

#endif
