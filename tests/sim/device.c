// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <signal.h>
#include <sys/reg.h>
#include <sys/syscall.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include <ibudget.h>

#include "device.h"
#include "kernel.h"
#include "step_log.h"

/* No model program takes so many, unless it has been left to spin. */
#define LONGEST_TURN 10000000
#define PAGE_SIZE 4096
/* The inode of the initial one. */
#define PID_NAMESPACE 0xeffffffc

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
};

struct simulation simulation;

static bool refuses(void)
{
	return ++simulation.calls == simulation.refused_call;
}

static struct task *task_of(struct ibudget *handle, unsigned int thread)
{
	g_assert(thread - 1 < handle->machine.nr_tasks);
	return &handle->machine.tasks[thread - 1];
}

static struct budget *budget_of(struct ibudget *handle, const struct task *task)
{
	return &handle->budgets[task->number - 1];
}

static void describe(struct ibudget *handle, const struct task *task, struct ibudget_event *event)
{
	*event = (struct ibudget_event){
		.size = sizeof(*event),
		.flags = IBUDGET_E_REGS,
		.thread = task->number,
		.tid = handle->machine.puppet.tids[task->number - 1],
		.pid = handle->machine.puppet.tids[0],
		.engine = IBUDGET_ENGINE_STEP,
		.threads = handle->machine.nr_tasks,
		.instructions = task->count,
		.pc = slot_address(task->pc),
		.sp = STACK_ADDRESS + STACK_SIZE / 2,
		.regs = { [RAX] = task->value, [RCX] = task->laps },
		.own_tid = handle->machine.puppet.tids[task->number - 1],
		.own_pid = handle->machine.puppet.tids[0],
		.pid_namespace = PID_NAMESPACE,
	};
	memcpy(event->args, task->call.args, sizeof(event->args));
}

static struct ibudget_event *post(struct ibudget *handle, const struct task *task,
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

static void post_quiet(struct ibudget *handle)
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

static bool has_news(struct ibudget *handle, const struct task *task)
{
	const struct budget *budget = budget_of(handle, task);

	return !budget->is_known || budget->state != task->state;
}

static bool has_any_news(struct ibudget *handle)
{
	machine_for_each(task, &handle->machine) {
		if (has_news(handle, task))
			return true;
	}
	return false;
}

/* Tells of each thread whose state has changed, and then that all is quiet. */
static void post_news(struct ibudget *handle)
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

/* Only the child has seen ibudget_arm(), so the first call behind the launch finds the puppet. */
static void begin(struct ibudget *handle)
{
	if (handle->machine.nr_tasks)
		return;
	puppet_meet(&handle->machine.puppet);
	machine_spawn(&handle->machine, 0, 0);
	post(handle, task_of(handle, 1), IBUDGET_EVENT_EXEC, 0);
	post_quiet(handle);
}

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

static void visit(struct budget *budget, const struct task *task)
{
	for (unsigned int i = 0; i < budget->points->len; i++) {
		const struct ibudget_point *point =
			&g_array_index(budget->points, struct ibudget_point, i);

		if (point->pc == slot_address(task->pc) &&
		    ++g_array_index(budget->hits, uint64_t, i) % point->hits == 0)
			budget->reached = i + 1;
	}
}

static void step(struct ibudget *handle, struct task *task, struct ibudget_request *request)
{
	struct budget *budget = budget_of(handle, task);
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
	request->call = IBUDGET_CALL_ASK;
	request->flags &= ~IBUDGET_F_BEHIND;
	if (is_arrival)
		visit(budget, task);
}

static bool is_offered(struct ibudget *handle, struct task *task,
		       const struct ibudget_request *request)
{
	if (request->call != IBUDGET_CALL_ASK ||
	    machine_next(&handle->machine, task)->op < OP_SPAWN)
		return false;
	kernel_prepare(&handle->machine, task);
	return rule_holds(handle->intercept.rules[task->call.nr], &task->call, request);
}

/* The reasons to stop are in the order that the ABI gives them. */
static void run_turn(struct ibudget *handle, struct task *task, struct ibudget_request request)
{
	bool is_late = handle->turns == simulation.late_turn;
	struct budget *budget = budget_of(handle, task);
	uint64_t start = task->count;

	if (request.call == IBUDGET_CALL_RETURN)
		step(handle, task, &request);
	while (!has_news(handle, task)) {
		g_assert(task->count - start < LONGEST_TURN);
		if (has_any_news(handle)) {
			post(handle, task, IBUDGET_EVENT_WOKE, (int64_t)task->call.nr);
		} else if (budget->is_behind) {
			post(handle, task, IBUDGET_EVENT_RETURNED, (int64_t)task->call.nr);
		} else if (budget->reached) {
			post(handle, task, IBUDGET_EVENT_POINT, budget->reached - 1);
			budget->reached = 0;
		} else if (task->count >= request.count + is_late) {
			post(handle, task, is_late ? IBUDGET_EVENT_OVERSHOT : IBUDGET_EVENT_EXPIRED,
			     0);
		} else if (is_offered(handle, task, &request)) {
			post(handle, task, IBUDGET_EVENT_SYSCALL, (int64_t)task->call.nr);
		} else {
			step(handle, task, &request);
			continue;
		}
		return;
	}
}

static void post_gap(struct ibudget *handle, const struct task *task)
{
	enum ibudget_event_type type = simulation.gap;
	struct ibudget_event *event =
		post(handle, task, type, type == IBUDGET_EVENT_MISSED ? ENOMEM : 0);

	if (type == IBUDGET_EVENT_MISSED)
		post(handle, task, IBUDGET_EVENT_EXPIRED, 0);
	else if (type == IBUDGET_EVENT_LOST)
		event->flags |= IBUDGET_E_INEXACT;
	else
		event->flags = IBUDGET_E_RELEASED;
}

int ibudget_rearm(struct ibudget *handle, const struct ibudget_request *request)
{
	const unsigned int needed = IBUDGET_F_HOLD | IBUDGET_F_TURNS | IBUDGET_F_TOTAL;
	struct task *task = task_of(handle, request->thread);
	struct budget *budget = budget_of(handle, task);

	if (refuses())
		return -ENOMEM;
	g_assert((request->flags & needed) == needed);
	g_assert(task->state == TASK_RUNNABLE && g_queue_is_empty(&handle->events));
	g_assert(request->call == IBUDGET_CALL_ASK || budget->is_offered);
	/* Only a run in format 2 asks to hear of signals. */
	handle->machine.is_counted = !(request->flags & IBUDGET_F_SIGNALS);
	if (!(request->flags & IBUDGET_F_KEEP_POINTS))
		set_points(budget, request);
	if (++handle->turns == simulation.gap_turn)
		post_gap(handle, task);
	else
		run_turn(handle, task, *request);
	post_news(handle);
	return 0;
}

static void queue_again(struct ibudget *handle, struct task *task)
{
	task->ticket = ++handle->machine.tickets;
	post(handle, task, IBUDGET_EVENT_BLOCKED, (int64_t)task->call.nr);
}

static void control_wait(struct ibudget *handle, struct task *task, unsigned int command)
{
	const struct budget *budget = budget_of(handle, task);

	g_assert(task->state == TASK_BLOCKED);
	if (command == IBUDGET_C_REQUEUE) {
		queue_again(handle, task);
	} else {
		g_assert(command == IBUDGET_C_TIME_OUT && budget->is_substituted);
		machine_time_out(&handle->machine, task, budget->result);
	}
}

int ibudget_control(struct ibudget *handle, unsigned int thread, unsigned int command)
{
	if (refuses())
		return -ENOMEM;
	if (command == IBUDGET_C_SIGNAL(SIGALRM)) {
		handle->signal = SIGALRM;
		handle->receiver = task_of(handle, thread)->number;
		handle->machine.has_alarm = true;
		return 0;
	}
	if (command == IBUDGET_C_SETTLE) {
		g_assert(!thread);
		kernel_settle(&handle->machine);
	} else {
		control_wait(handle, task_of(handle, thread), command);
	}
	post_news(handle);
	return 0;
}

/* No model program changes its security domain. */
int ibudget_grant(struct ibudget *handle G_GNUC_UNUSED, unsigned int thread G_GNUC_UNUSED)
{
	g_assert_not_reached();
}

void device_stop_and_continue(struct ibudget *handle, const unsigned int *order)
{
	machine_for_each(task, &handle->machine) {
		if (task->state == TASK_BLOCKED)
			post(handle, task, IBUDGET_EVENT_BLOCKED, (int64_t)task->call.nr)->flags |=
				IBUDGET_E_STOPPED;
	}
	post_quiet(handle);
	for (; *order; order++)
		queue_again(handle, task_of(handle, *order));
	post_quiet(handle);
}

/* It never waits. The tool does, on ibudget_fd(). */
int ibudget_next_event(struct ibudget *handle, struct ibudget_event *event,
		       int timeout_ms G_GNUC_UNUSED)
{
	struct ibudget_event *first;

	begin(handle);
	if (refuses())
		return -ENOMEM;
	kernel_tick(&handle->machine);
	if (has_any_news(handle))
		post_news(handle);
	first = g_queue_pop_head(&handle->events);
	if (!first)
		return 0;
	*event = *first;
	g_free(first);
	return 1;
}

int ibudget_open_raw(struct ibudget **result)
{
	struct ibudget *handle;

	if (simulation.open_errno)
		return -simulation.open_errno;
	handle = g_new0(struct ibudget, 1);
	handle->machine = (struct machine){
		.program = &simulation.program,
		.trace = g_array_set_size(simulation.trace, 0),
		.recvmmsg = simulation.recvmmsg ?: SYS_recvmmsg,
		.epoll_pwait2 = simulation.epoll_pwait2 ?: SYS_epoll_pwait2,
		.timer = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK),
	};
	g_assert(handle->machine.timer >= 0);
	puppet_open(&handle->machine.puppet);
	for (unsigned int i = 0; i < MAX_THREADS; i++) {
		handle->budgets[i].points = g_array_new(false, true, sizeof(struct ibudget_point));
		handle->budgets[i].hits = g_array_new(false, true, sizeof(uint64_t));
	}
	simulation.calls = 0;
	simulation.open_handles++;
	*result = handle;
	return 0;
}

void ibudget_close(struct ibudget *handle)
{
	g_assert(!handle->log.records);
	for (unsigned int i = 0; i < MAX_THREADS; i++) {
		g_array_unref(handle->budgets[i].points);
		g_array_unref(handle->budgets[i].hits);
	}
	g_queue_clear_full(&handle->events, g_free);
	puppet_close(&handle->machine.puppet);
	kernel_close(&handle->machine);
	g_free(handle);
	simulation.open_handles--;
}

int ibudget_fd(const struct ibudget *handle)
{
	return handle->machine.timer;
}

/* With no counter the tool calibrates nothing. */
int ibudget_get_info(struct ibudget *handle G_GNUC_UNUSED, struct ibudget_info *info)
{
	info->flags = 0;
	return refuses() ? -ENOMEM : 0;
}

int ibudget_arm(struct ibudget *handle, const struct ibudget_request *request)
{
	g_assert(request->flags & IBUDGET_F_AT_EXEC);
	puppet_prepare(&handle->machine.puppet);
	return -simulation.arm_errno ?: 1;
}

int ibudget_query(struct ibudget *handle, unsigned int thread, struct ibudget_event *status)
{
	begin(handle);
	describe(handle, task_of(handle, thread), status);
	return 0;
}

int ibudget_intercept(struct ibudget *handle, const struct ibudget_intercept *intercept)
{
	if (refuses())
		return -ENOMEM;
	handle->intercept = *intercept;
	return 0;
}

int ibudget_copy(struct ibudget *handle, const struct ibudget_copy *copy)
{
	size_t size = MIN(copy->length, PAGE_SIZE - copy->address % PAGE_SIZE);
	void *memory = machine_memory(&handle->machine, copy->address);
	/* NOLINTNEXTLINE(performance-no-int-to-ptr): the ABI has addresses as numbers */
	void *buffer = (void *)(uintptr_t)copy->buffer;

	if (refuses())
		return -ENOMEM;
	if (!memory)
		return -EIO;
	if (copy->flags & IBUDGET_M_WRITE)
		memcpy(memory, buffer, size);
	else
		memcpy(buffer, memory, size);
	return (int)size;
}

int ibudget_is_shared(struct ibudget *handle G_GNUC_UNUSED,
		      const struct ibudget_object *object G_GNUC_UNUSED)
{
	return 0;
}

int ibudget_borrow(struct ibudget *handle, const struct ibudget_object *object)
{
	return kernel_borrow(&handle->machine, object->fd);
}

/* No model program asks its CPU anything, or registers with rseq. */
int ibudget_mark(struct ibudget *handle G_GNUC_UNUSED, const struct ibudget_marks *marks)
{
	return (int)marks->count;
}

int ibudget_set_parting(struct ibudget *handle G_GNUC_UNUSED,
			const struct ibudget_parting *parting G_GNUC_UNUSED)
{
	g_assert_not_reached();
}

int ibudget_attach(struct ibudget *handle G_GNUC_UNUSED,
		   const struct ibudget_request *request G_GNUC_UNUSED)
{
	g_error("only a program that was launched is simulated");
}

int ibudget_cancel(struct ibudget *handle G_GNUC_UNUSED, unsigned int thread G_GNUC_UNUSED,
		   struct ibudget_event *status G_GNUC_UNUSED)
{
	g_error("a thread that is released is not simulated");
}

int ibudget_log_open(struct ibudget *handle, unsigned int capacity, unsigned int flags,
		     struct ibudget_log **log)
{
	g_assert(flags == IBUDGET_L_REGS && !handle->log.records);
	step_log_open(&handle->log, capacity);
	*log = &handle->log;
	return 0;
}
