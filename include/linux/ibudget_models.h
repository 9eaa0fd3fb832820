/* SPDX-License-Identifier: GPL-2.0 OR LGPL-2.1 */
/*
 * The raw event behind each enum ibudget_model. The module and the library share this; it is no
 * part of the ABI, in which callers name a model and never an event.
 */
#ifndef IBUDGET_MODELS_H
#define IBUDGET_MODELS_H

#include <linux/ibudget.h>

/*
 * x86 counters add one for each interrupt and page fault: Weaver, Terpstra and Moore,
 * "Non-determinism and overcount on modern hardware performance counter implementations", 2013.
 */
enum ibudget_correction {
	IBUDGET_CORRECT_NOTHING,
	IBUDGET_CORRECT_FAR_BRANCHES, /* minus the event, plus system calls and int3 */
};

struct ibudget_model_spec {
	const char *name; /* NULL for a number that is retired */
	enum ibudget_correction correction;
	__u64 event; /* for PERF_TYPE_RAW, counted in user mode */
};

#define IBUDGET_NR_MODELS (IBUDGET_MODEL_AMD_FAR_BRANCHES + 1)

static inline const struct ibudget_model_spec *ibudget_model_spec(enum ibudget_model model)
{
	/* In the enum's order. The event names are those of Linux's tools/perf/pmu-events. */
	static const struct ibudget_model_spec specs[IBUDGET_NR_MODELS] = {
		{ "plain", IBUDGET_CORRECT_NOTHING, 0 },
		{ 0 },
		{ 0 },
		/* BR_INST_RETIRED.FAR_BRANCH on big cores, and on Atoms */
		{ "intel-far-branches", IBUDGET_CORRECT_FAR_BRANCHES, 0x40c4 },
		{ "atom-far-branches", IBUDGET_CORRECT_FAR_BRANCHES, 0xbfc4 },
		/* ex_ret_brn_far */
		{ "amd-far-branches", IBUDGET_CORRECT_FAR_BRANCHES, 0xc6 },
	};

	return &specs[model];
}

struct ibudget_branch_spec {
	const char *name;
	__u64 event; /* for PERF_TYPE_RAW, counted in user mode */
};

#define IBUDGET_NR_BRANCH_EVENTS (IBUDGET_BRANCHES_APPLE + 1)

static inline const struct ibudget_branch_spec *ibudget_branch_spec(enum ibudget_branch_event event)
{
	/* In the enum's order. */
	static const struct ibudget_branch_spec specs[IBUDGET_NR_BRANCH_EVENTS] = {
		{ "stepped", 0 },
		/* BR_INST_RETIRED.CONDITIONAL, and its later name COND */
		{ "intel", 0x01c4 },
		{ "ice-lake", 0x11c4 },
		{ "lunar-lake", 0x100000011c4 },
		/* BR_INST_RETIRED.JCC */
		{ "atom", 0x7ec4 },
		/* ex_ret_cond */
		{ "amd", 0xd1 },
		/* BR_RETIRED */
		{ "arm", 0x21 },
		/* INST_BRANCH */
		{ "apple", 0x8d },
	};

	return &specs[event];
}

/*
 * An overflow that the driver forgets as it stops the counter is followed by another after this many
 * instructions.
 */
#define IBUDGET_RETRY_PERIOD 128U

#endif
