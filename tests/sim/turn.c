// SPDX-License-Identifier: GPL-2.0
#include <sys/reg.h>

#include "module.h"

/* No model program takes so many, unless it has been left to spin. */
#define LONGEST_TURN 10000000
#define SLICE 20000

static bool rule_holds(unsigned int rule, const struct ibudget_substitute *call,
		       const struct ibudget_request *request)
{
	if (rule >= IBUDGET_RULE_IF_IN(0, 0)) {
		unsigned int which = rule - IBUDGET_RULE_IF_IN(0, 0);
		unsigned int bit = call->args[which / IBUDGET_NR_SETS] % IBUDGET_SET_BITS;

		return request->sets[which % IBUDGET_NR_SETS][bit / 64] >> bit % 64 & 1;
	}
	g_assert(rule < IBUDGET_RULE_IF_BIT(0, 0));
	return rule > IBUDGET_RULE_ALWAYS ? call->args[rule - IBUDGET_RULE_IF_ARG(0)] : rule;
}

static void set_points(struct budget *budget, const struct ibudget_request *request)
{
	/* NOLINTNEXTLINE(performance-no-int-to-ptr): the ABI has addresses as numbers */
	const struct ibudget_point *points = (void *)(uintptr_t)request->points;

	g_array_append_vals(g_array_set_size(budget->points, 0), points, request->nr_points);
	g_array_set_size(g_array_set_size(budget->hits, 0), request->nr_points);
	budget->reached = 0;
}

static bool meets(struct ibudget *handle, const struct task *task)
{
	const struct ibudget_condition *condition = &handle->request.condition;
	struct ibudget_event event;
	uint64_t value;

	if (!(handle->request.flags & IBUDGET_F_IF))
		return true;
	describe(handle, task, &event);
	if (condition->index == IBUDGET_IN_MEMORY)
		memcpy(&value, machine_memory(&handle->machine, condition->address), sizeof(value));
	else
		value = event.regs[condition->index];
	return (value & condition->mask) == condition->value;
}

static void visit(struct ibudget *handle, const struct task *task)
{
	struct budget *budget = budget_of(handle, task);

	for (unsigned int i = 0; i < budget->points->len; i++) {
		const struct ibudget_point *point =
			&g_array_index(budget->points, struct ibudget_point, i);

		if (point->pc == slot_address(task->pc) && meets(handle, task) &&
		    ++g_array_index(budget->hits, uint64_t, i) % point->hits == 0)
			budget->reached = i + 1;
	}
}

/* The instruction @op has just run. The last steps in front of a limit on branches are always seen. */
static void count(struct budget *budget, const struct task *task, enum op op,
		  const struct ibudget_request *request)
{
	bool is_stepped = request->engine != IBUDGET_ENGINE_NONE;
	bool is_branch = (op == OP_IF || op == OP_AGAIN) && (request->flags & IBUDGET_F_BRANCHES);

	budget->instructions += is_stepped;
	budget->steps += is_stepped;
	budget->calls += op >= OP_SPAWN;
	budget->branches += is_branch;
	budget->since_branch = is_branch ? 0 : budget->since_branch + 1;
	if (is_branch && (is_stepped || budget->branches >= request->branches.count))
		budget->branch_pc = slot_address(task->pc);
	else if (!is_stepped)
		budget->branch_pc = 0;
}

static void step(struct ibudget *handle, struct task *task, struct ibudget_request *request)
{
	struct budget *budget = budget_of(handle, task);
	enum op op = machine_next(&handle->machine, task)->op;
	uint64_t before = task->count;
	bool is_arrival =
		request->call != IBUDGET_CALL_RETURN || (request->flags & IBUDGET_F_KEEP_POINTS);

	if (request->flags & IBUDGET_F_LOG)
		step_log_add(&handle->log, task, machine_next(&handle->machine, task));
	budget->is_substituted = request->call == IBUDGET_CALL_SUBSTITUTE;
	budget->result = request->result;
	budget->is_behind =
		machine_next(&handle->machine, task)->op >= OP_SPAWN &&
		request->call != IBUDGET_CALL_RETURN &&
		((request->flags & IBUDGET_F_BEHIND) ||
		 rule_holds(handle->intercept.behind[task->call.nr], &task->call, request));
	machine_step(&handle->machine, task, request);
	if (task->count != before)
		count(budget, task, op, request);
	request->call = IBUDGET_CALL_ASK;
	request->flags &= ~IBUDGET_F_BEHIND;
	if (is_arrival)
		visit(handle, task);
}

static bool is_offered(struct ibudget *handle, struct task *task,
		       const struct ibudget_request *request)
{
	if (request->call != IBUDGET_CALL_ASK ||
	    machine_next(&handle->machine, task)->op < OP_SPAWN)
		return false;
	kernel_prepare(&handle->machine, task);
	return (request->flags & IBUDGET_F_POSTPONE) ||
	       rule_holds(handle->intercept.rules[task->call.nr], &task->call, request);
}

static uint64_t total_of(const struct ibudget_request *request, unsigned int flag, uint64_t limit,
			 uint64_t now)
{
	if ((request->flags & flag) != flag || limit == IBUDGET_UNLIMITED)
		return IBUDGET_UNLIMITED;
	return request->flags & IBUDGET_F_TOTAL ? limit : now + limit;
}

static void set_registers(struct task *task, const struct ibudget_request *request)
{
	/* NOLINTNEXTLINE(performance-no-int-to-ptr): the ABI has addresses as numbers */
	const struct ibudget_registers *set = (void *)(uintptr_t)request->registers;

	g_assert(set->mask == 1 << RAX);
	task->value = (int64_t)set->values[RAX];
}

void turn_begin(struct ibudget *handle, const struct ibudget_request *given)
{
	const unsigned int needed = IBUDGET_F_HOLD | IBUDGET_F_TURNS;
	struct ibudget_request *request = &handle->request;
	struct task *task = task_of(handle, given->thread);
	struct budget *budget = budget_of(handle, task);

	g_assert((given->flags & needed) == needed);
	g_assert(task->state == TASK_RUNNABLE && !handle->running);
	g_assert(given->call == IBUDGET_CALL_ASK || budget->is_offered);
	*request = *given;
	request->count = total_of(given, 0, given->count, budget->instructions);
	request->calls = total_of(given, IBUDGET_F_CALLS, given->calls, budget->calls);
	request->branches.count =
		total_of(given, IBUDGET_F_BRANCHES, given->branches.count, budget->branches);
	budget->engine = given->engine == IBUDGET_ENGINE_NONE ? given->engine : IBUDGET_ENGINE_STEP;
	/* Only a run in format 2 asks to hear of signals. */
	handle->machine.is_counted = !(given->flags & IBUDGET_F_SIGNALS);
	if (!(given->flags & IBUDGET_F_KEEP_POINTS))
		set_points(budget, given);
	if (given->flags & IBUDGET_F_SET_REGS)
		set_registers(task, given);
	handle->running = task;
	if (given->call == IBUDGET_CALL_RETURN)
		step(handle, task, request);
}

/* 0, or the event for a limit that has been reached. */
static enum ibudget_event_type limit_reached(const struct ibudget *handle,
					     const struct budget *budget)
{
	const struct ibudget_request *request = &handle->request;
	bool is_late = handle->turns == simulation.late_turn;

	if (budget->calls >= request->calls)
		return IBUDGET_EVENT_EXPIRED;
	if ((budget->instructions >= request->count &&
	     budget->instructions - request->count >= is_late) ||
	    (budget->branches >= request->branches.count &&
	     budget->branches - request->branches.count >= is_late))
		return is_late ? IBUDGET_EVENT_OVERSHOT : IBUDGET_EVENT_EXPIRED;
	return 0;
}

/* The reasons to stop are in the order that the ABI gives them. */
static bool stops(struct ibudget *handle, struct task *task)
{
	struct budget *budget = budget_of(handle, task);

	if (has_news(handle, task))
		return true;
	if (has_any_news(handle))
		return post(handle, task, IBUDGET_EVENT_WOKE, (int64_t)task->call.nr);
	if (budget->is_behind)
		return post(handle, task, IBUDGET_EVENT_RETURNED, (int64_t)task->call.nr);
	if (budget->reached) {
		post(handle, task, IBUDGET_EVENT_POINT, budget->reached - 1);
		budget->reached = 0;
		return true;
	}
	if (limit_reached(handle, budget))
		return post(handle, task, limit_reached(handle, budget), 0);
	return is_offered(handle, task, &handle->request) &&
	       post(handle, task, IBUDGET_EVENT_SYSCALL, (int64_t)task->call.nr);
}

bool turn_go_on(struct ibudget *handle)
{
	struct task *task = handle->running;
	const struct ibudget_request *request = &handle->request;
	bool is_watched =
		request->engine == IBUDGET_ENGINE_NONE && !(request->flags & IBUDGET_F_IF);
	/* How far a thread gets in a slice of real time is never the same twice. */
	uint64_t start = task->count, slice = SLICE + (uint64_t)g_get_monotonic_time() % SLICE;

	for (; !stops(handle, task); step(handle, task, &handle->request)) {
		g_assert(task->count - start < LONGEST_TURN);
		if (is_watched && task->count - start == slice)
			return false;
	}
	handle->running = NULL;
	return true;
}
