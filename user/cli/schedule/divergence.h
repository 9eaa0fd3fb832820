/* SPDX-License-Identifier: GPL-2.0 */
/* Saying how a run has left its schedule: the line, what was expected, what happened, and why. */
#ifndef IBUDGET_CLI_DIVERGENCE_H
#define IBUDGET_CLI_DIVERGENCE_H

#include "runner.h"

/* Each sets the scheduler's problem, and returns TURN_DIVERGED. */

/* @thread, which may be NULL, cannot take the turn. */
enum turn_result diverge_at_start(struct runner *r, const struct thread *thread);
/* The thread has blocked or exited too early, or its location is nowhere to be found. */
enum turn_result diverge_short(struct runner *r);
enum turn_result diverge_long(struct runner *r);
/* The count is right, and the place is not. */
enum turn_result diverge_elsewhere(struct runner *r);
/* @how goes between the thread and its landmark. */
enum turn_result diverge_in_window(struct runner *r, const char *how);

/* For a run that is over: sets the problem unless it has ended as @schedule expects. */
void diverge_unless_expected(struct runner *r, const struct schedule *schedule);

#endif
