/* SPDX-License-Identifier: GPL-2.0 */
/* The simulated module, for the files that make it up. */
#ifndef IBUDGET_SIM_MODULE_H
#define IBUDGET_SIM_MODULE_H

#include <ibudget.h>

#include "device.h"
#include "kernel.h"
#include "step_log.h"

/* What the module keeps for a thread. */
struct budget {
	bool is_known;
	enum task_state state; /* as last reported */
	bool is_offered; /* held in front of a call */
	bool is_substituted;
	bool is_behind; /* it has just made a call behind which it is to be held */
	int64_t result; /* of the substitute, if it is timed out */
	GArray *points;
	GArray *hits; /* at each, so far */
	uint64_t calls, branches, instructions, steps;
	uint64_t branch_pc, since_branch;
	enum ibudget_engine engine;
	unsigned int reached; /* one more than the index of a point that has yet to be reported */
};

struct ibudget {
	struct machine machine;
	struct budget budgets[MAX_THREADS];
	struct ibudget_intercept intercept;
	struct ibudget_log log;
	GQueue events;
	unsigned int turns;
	int signal; /* that the tool has sent, and has yet to hear of; or 0 */
	unsigned int receiver;
	struct task *running; /* in a turn that goes on at the next look; or NULL */
	struct ibudget_request request; /* of that, with its limits as totals */
};

static inline struct task *task_of(struct ibudget *handle, unsigned int thread)
{
	g_assert(thread - 1 < handle->machine.nr_tasks);
	return &handle->machine.tasks[thread - 1];
}

static inline struct budget *budget_of(struct ibudget *handle, const struct task *task)
{
	return &handle->budgets[task->number - 1];
}

/* In events.c: */

void describe(struct ibudget *handle, const struct task *task, struct ibudget_event *event);
struct ibudget_event *post(struct ibudget *handle, const struct task *task,
			   enum ibudget_event_type type, int64_t detail);
void post_quiet(struct ibudget *handle);
bool has_news(struct ibudget *handle, const struct task *task);
bool has_any_news(struct ibudget *handle);
/* Tells of each thread whose state has changed, and then that all is quiet. */
void post_news(struct ibudget *handle);

/* In turn.c: */

void turn_begin(struct ibudget *handle, const struct ibudget_request *request);
/* Returns whether the turn has ended. One that makes no call for long is left running. */
bool turn_go_on(struct ibudget *handle);

#endif
