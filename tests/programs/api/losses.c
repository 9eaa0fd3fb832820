// SPDX-License-Identifier: GPL-2.0
/*
 * Counters that fail, and must not do so in silence.
 *
 * BUILD: -libudget -Wl,-z,now
 */
#include "branched.h"
#include "crowd.h"

#define DOUBTS (IBUDGET_E_INEXACT | IBUDGET_E_BRANCHES_INEXACT)

static void expect_loss(pid_t pid, unsigned int doubts)
{
	await_quiet();
	CHECK_EQ(latest[1].type, IBUDGET_EVENT_LOST);
	CHECK_EQ(latest[1].flags & DOUBTS, doubts);
	end(pid);
}

static pid_t count_for_ever(bool with_branches)
{
	pid_t pid = start(run_laps);

	rearm(TURN(1, with_branches ? IBUDGET_F_BRANCHES : 0,
		   .branches = branches(IBUDGET_UNLIMITED, NULL)));
	return pid;
}

FAULT_CASE(a_frozen_counter_is_lost)
{
	if (engine == IBUDGET_ENGINE_PMU)
		expect_loss(count_for_ever(false), IBUDGET_E_INEXACT);
	if (engine == IBUDGET_ENGINE_NONE)
		expect_loss(count_for_ever(true), IBUDGET_E_BRANCHES_INEXACT);
}

/* On one CPU the thread is never running as its counter goes, and steps until that is back. */
FAULT_CASE(a_rival_for_the_counter_costs_no_branch)
{
	pid_t pid = start_laps();

	for (int turn = 0; turn < 10; turn++) {
		uint64_t count = counts_branches() ? 100000 : 100,
			 total = latest[1].branches + count;

		rearm(TURN(1, IBUDGET_F_BRANCHES, .branches = branches(count, NULL)));
		borrow_counters(0, 300);
		await_quiet();
		CHECK_EQ(latest[1].type, IBUDGET_EVENT_EXPIRED);
		check_place(latest[1], total, behind_branch(total));
	}
	end(pid);
}

FAULT_CASE(a_counter_that_goes_as_the_thread_runs_is_lost)
{
	pid_t pid;

	if (engine != IBUDGET_ENGINE_NONE)
		return;
	run_on(0, 0);
	pid = count_for_ever(true);
	keep_running_on(pid, 1);
	await_progress();
	take_counters(1);
	expect_loss(pid, IBUDGET_E_BRANCHES_INEXACT);
}

FAULT_CASE(speculative_locks_put_the_branches_in_doubt)
{
	pid_t pid = start(run_laps);

	rearm(TURN(1, IBUDGET_F_BRANCHES | IBUDGET_F_LOOSE, .branches = branches(1000, NULL)));
	await_quiet();
	CHECK_EQ(!!(latest[1].flags & IBUDGET_E_BRANCHES_INEXACT), counts_branches());
	CHECK_EQ(!!(latest[1].flags & IBUDGET_E_INEXACT), engine == IBUDGET_ENGINE_PMU);
	end(pid);
}
