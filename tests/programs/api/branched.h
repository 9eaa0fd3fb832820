/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Threads that take turns in code of known branches, with IBUDGET_ENGINE_NONE too. The environment
 * gives BRANCH_EVENT and BRANCH_MARGIN; without them, branches are stepped.
 */
#ifndef BRANCHED_H
#define BRANCHED_H

#include <stdint.h>

#define LAST_ENGINE IBUDGET_ENGINE_NONE

#include "laps.h"
#include "turns.h"

#define LAPS 1000000000000UL
/* No counter of a guest's needs a longer one. */
#define MIN_PERIOD 32

#define TURN(number, more_flags, ...)                                                              \
	REQUEST(.thread = (number), .flags = TURNS | (more_flags), .count = IBUDGET_UNLIMITED,     \
		.calibration.min_period = MIN_PERIOD, __VA_ARGS__)

/*
 * A lap adds 1 to @done at lap_top, branches to lap_odd or lap_even by the number of laps that are
 * left, takes 1 off that at lap_middle, and branches to lap_top.
 */
void laps(unsigned long count, _Atomic unsigned long *done);
extern const char lap_top[], lap_odd[], lap_even[], lap_middle[];
void endless_loop(_Atomic unsigned long *done);
/* Makes one system call, and writes to @scratch. */
void every_kind(void *scratch);
extern const char every_kind_end[];

static inline uint64_t setting(const char *name)
{
	const char *text = getenv(name);

	return text ? strtoul(text, NULL, 0) : 0;
}

static inline struct ibudget_branches branches(uint64_t count, const void *anchor)
{
	return (struct ibudget_branches){ count, setting("BRANCH_MARGIN"), (uintptr_t)anchor,
					  setting("BRANCH_EVENT"), 0 };
}

static inline bool counts_branches(void)
{
	return setting("BRANCH_EVENT") && engine != IBUDGET_ENGINE_STEP;
}

static inline struct ibudget_event take(const struct ibudget_request *request,
					enum ibudget_event_type end)
{
	rearm(request);
	await_quiet();
	CHECK_EQ(latest[request->thread].type, end);
	CHECK_EQ(latest[request->thread].flags & IBUDGET_E_BRANCHES_INEXACT, 0);
	return latest[request->thread];
}

/* Counts no branches. */
static inline struct ibudget_event run_to(unsigned int thread, const void *pc)
{
	struct ibudget_point point = { (uintptr_t)pc, 1 };

	return take(TURN(thread, 0, .nr_points = 1, .points = (uintptr_t)&point),
		    IBUDGET_EVENT_POINT);
}

static inline void run_laps(void)
{
	laps(LAPS, &shared->progress);
}

static inline pid_t start_laps(void)
{
	pid_t pid = start(run_laps);

	run_to(1, laps);
	return pid;
}

/* Where branch number @count, from 1, leads. */
static inline const char *behind_branch(uint64_t count)
{
	if (count % 2 == 0)
		return lap_top;
	return (LAPS - count / 2) % 2 ? lap_odd : lap_even;
}

static inline void check_place(struct ibudget_event event, uint64_t count, const char *pc)
{
	CHECK_EQ(event.branches, count);
	CHECK_EQ(event.pc, (uintptr_t)pc);
	CHECK_EQ(event.regs[LAPS_LEFT_INDEX], LAPS - count / 2);
}

static inline void end(pid_t pid)
{
	SYS(kill(pid, SIGKILL));
	expect_status(pid, SIGKILL);
}

#endif
