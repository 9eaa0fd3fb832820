// SPDX-License-Identifier: GPL-2.0
#include <signal.h>
#include <sys/reg.h>

#include "module.h"

/* The inode of the initial one. */
#define PID_NAMESPACE 0xeffffffc

void describe(struct ibudget *handle, const struct task *task, struct ibudget_event *event)
{
	const struct budget *budget = budget_of(handle, task);

	*event = (struct ibudget_event){
		.size = sizeof(*event),
		.flags = IBUDGET_E_REGS,
		.thread = task->number,
		.tid = handle->machine.puppet.tids[task->number - 1],
		.pid = handle->machine.puppet.tids[0],
		.engine = budget->engine,
		.threads = handle->machine.nr_tasks,
		.instructions = budget->instructions,
		.steps = budget->steps,
		.calls = budget->calls,
		.branches = budget->branches,
		.branch_pc = budget->branch_pc,
		.since_branch = budget->branch_pc ? budget->since_branch : 0,
		.pc = slot_address(task->pc),
		.sp = machine_stack_pointer(task),
		.regs = { [RAX] = task->value, [RCX] = task->laps },
		.own_tid = handle->machine.puppet.tids[task->number - 1],
		.own_pid = handle->machine.puppet.tids[0],
		.pid_namespace = PID_NAMESPACE,
	};
	memcpy(event->args, task->call.args, sizeof(event->args));
}

struct ibudget_event *post(struct ibudget *handle, const struct task *task,
			   enum ibudget_event_type type, int64_t detail)
{
	static const unsigned int flags_of[] = {
		[TASK_RUNNABLE] = IBUDGET_E_HELD, [TASK_DEAD] = IBUDGET_E_RELEASED
	};
	struct ibudget_event *event = g_new(struct ibudget_event, 1);
	struct budget *budget = budget_of(handle, task);

	describe(handle, task, event);
	event->type = type;
	event->detail = detail;
	event->flags |= flags_of[task->state];
	budget->is_known = true;
	budget->state = task->state;
	budget->is_behind = false;
	budget->is_offered = type == IBUDGET_EVENT_SYSCALL;
	g_queue_push_tail(&handle->events, event);
	return event;
}

void post_quiet(struct ibudget *handle)
{
	struct ibudget_event *event = g_new(struct ibudget_event, 1);

	*event = (struct ibudget_event){ .size = sizeof(*event),
					 .type = IBUDGET_EVENT_QUIET,
					 .threads = handle->machine.nr_tasks };
	g_queue_push_tail(&handle->events, event);
}

static void post_signal(struct ibudget *handle)
{
	struct ibudget_event *event = g_new(struct ibudget_event, 1);

	*event = (struct ibudget_event){ .size = sizeof(*event),
					 .type = IBUDGET_EVENT_SIGNAL,
					 .thread = handle->receiver,
					 .threads = handle->machine.nr_tasks,
					 .detail = handle->signal,
					 .args = { [IBUDGET_SIGNAL_CODE] = SI_KERNEL } };
	g_queue_push_tail(&handle->events, event);
	handle->signal = 0;
}

bool has_news(struct ibudget *handle, const struct task *task)
{
	const struct budget *budget = budget_of(handle, task);

	return !budget->is_known || budget->state != task->state;
}

bool has_any_news(struct ibudget *handle)
{
	machine_for_each(task, &handle->machine) {
		if (has_news(handle, task))
			return true;
	}
	return false;
}

void post_news(struct ibudget *handle)
{
	bool is_over = true;

	machine_for_each(task, &handle->machine) {
		is_over &= task->state == TASK_DEAD;
		if (!has_news(handle, task))
			continue;
		if (task->state == TASK_DEAD)
			post(handle, task, IBUDGET_EVENT_EXITED, handle->machine.wait_status);
		else if (task->state == TASK_BLOCKED)
			post(handle, task, IBUDGET_EVENT_BLOCKED, (int64_t)task->call.nr);
		else if (budget_of(handle, task)->is_known)
			post(handle, task, IBUDGET_EVENT_WOKEN, task->cause);
		else
			post(handle, task, IBUDGET_EVENT_BORN, task->cause);
	}
	if (handle->signal)
		post_signal(handle);
	if (is_over)
		kill(handle->machine.puppet.tids[0], SIGKILL);
	post_quiet(handle);
}
