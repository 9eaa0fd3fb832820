// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <signal.h>
#include <sys/syscall.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include "module.h"

#define PAGE_SIZE 4096

struct simulation simulation;

static bool refuses(void)
{
	return ++simulation.calls == simulation.refused_call;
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

/* Returns whether it has ended. */
static bool take_turn(struct ibudget *handle, const struct ibudget_request *request)
{
	if (++handle->turns == simulation.gap_turn) {
		post_gap(handle, task_of(handle, request->thread));
		return true;
	}
	turn_begin(handle, request);
	return turn_go_on(handle);
}

int ibudget_rearm(struct ibudget *handle, const struct ibudget_request *request)
{
	if (refuses())
		return -ENOMEM;
	g_assert(g_queue_is_empty(&handle->events));
	if (take_turn(handle, request))
		post_news(handle);
	return 0;
}

int ibudget_relay(struct ibudget *handle, const struct ibudget_relay *relay)
{
	/* NOLINTNEXTLINE(performance-no-int-to-ptr): the ABI has addresses as numbers */
	const struct ibudget_leg *legs = (void *)(uintptr_t)relay->legs;

	g_assert(g_queue_is_empty(&handle->events));
	for (const struct ibudget_leg *leg = legs; take_turn(handle, &leg->request); leg++) {
		struct ibudget_event *last = g_queue_peek_tail(&handle->events);

		g_assert(!leg->request.nr_points && !leg->request.call);
		if (leg + 1 == legs + relay->count || has_any_news(handle) ||
		    last->type != IBUDGET_EVENT_EXPIRED || (leg->pc && last->pc != leg->pc)) {
			post_news(handle);
			break;
		}
		last->flags |= IBUDGET_E_PASSED;
		simulation.passes++;
	}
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
	if (command == IBUDGET_C_HOLD && !handle->running)
		return 0;
	if (command == IBUDGET_C_HOLD) {
		post(handle, g_steal_pointer(&handle->running), IBUDGET_EVENT_INTERRUPTED, 0);
	} else if (command == IBUDGET_C_SETTLE) {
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
	if (handle->running ? turn_go_on(handle) : has_any_news(handle))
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
	simulation.passes = 0;
	simulation.open_handles++;
	*result = handle;
	return 0;
}

static void write_trace(const struct machine *machine)
{
	g_autofree char *text = trace_text(machine->trace);

	fprintf(simulation.traces, "%s\n", text);
	fflush(simulation.traces);
}

void ibudget_close(struct ibudget *handle)
{
	if (simulation.traces && handle->machine.instructions)
		write_trace(&handle->machine);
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
