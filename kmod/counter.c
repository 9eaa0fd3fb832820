// SPDX-License-Identifier: GPL-2.0

#include "thread.h"

#define DEFAULT_MARGIN 4096
/* perf refuses a period with the top bit set. Drivers split one that their registers cannot hold. */
#define MAX_PERIOD BIT_ULL(60)

u64 ibudget_counter_default_margin(void)
{
	return DEFAULT_MARGIN;
}

static struct perf_event *open_event(struct task_struct *task, perf_overflow_handler_t handler,
				     void *context)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_HARDWARE,
		.size = sizeof(attr),
		.config = PERF_COUNT_HW_INSTRUCTIONS,
		.sample_period = MAX_PERIOD,
		.disabled = 1,
		.pinned = 1, /* never multiplexed */
		.exclude_kernel = 1,
		.exclude_hv = 1,
	};

	return perf_event_create_kernel_counter(&attr, -1, task, handler, context);
}

/* Needs no lock. */
bool ibudget_counter_available(void)
{
	struct perf_event *event = open_event(current, NULL, NULL);

	if (IS_ERR(event))
		return false;
	perf_event_release_kernel(event);
	return true;
}

/* Needs no lock. */
bool ibudget_calibration_is_valid(const struct ibudget_calibration *calibration)
{
	return !memchr_inv(calibration, 0, sizeof(*calibration));
}

void ibudget_counter_exit(void)
{
}

static void on_alarm(struct irq_work *work)
{
	ibudget_thread_call(container_of(work, struct ibudget_thread, counter.alarm));
}

/* In NMI on x86, whose return to user mode runs no work: it takes an ordinary interrupt. */
static void on_overflow(struct perf_event *event, struct perf_sample_data *data,
			struct pt_regs *regs)
{
	struct ibudget_counter *c = event->overflow_handler_context;

	WRITE_ONCE(c->overflowed, true);
	irq_work_queue(&c->alarm);
}

/* Does nothing if the thread has its counter. */
int ibudget_counter_create(struct ibudget_thread *t, const struct ibudget_calibration *calibration)
{
	struct ibudget_counter *c = &t->counter;
	struct perf_event *event;

	if (c->event)
		return 0;
	c->alarm = IRQ_WORK_INIT_HARD(on_alarm);
	event = open_event(t->task, on_overflow, c);
	if (IS_ERR(event))
		return PTR_ERR(event) == -ENOMEM || PTR_ERR(event) == -ESRCH ? PTR_ERR(event) :
									       -ENODEV;
	WRITE_ONCE(c->event, event);
	return 0;
}

void ibudget_counter_destroy(struct ibudget_counter *c)
{
	struct perf_event *event = c->event;

	if (!event)
		return;
	WRITE_ONCE(c->running, false);
	WRITE_ONCE(c->event, NULL);
	perf_event_release_kernel(event);
	irq_work_sync(&c->alarm);
}

static bool is_active(const struct perf_event *event)
{
	return READ_ONCE(event->state) == PERF_EVENT_STATE_ACTIVE;
}

/* perf retires the events of a thread that exits or runs a setuid program, in several steps. */
static bool may_be_retired(const struct perf_event *event)
{
	enum perf_event_state state = READ_ONCE(event->state);

	return state == PERF_EVENT_STATE_EXIT ||
	       (state != PERF_EVENT_STATE_ERROR &&
		((current->flags & PF_EXITING) || current->in_execve));
}

/*
 * In the thread, with no lock. Retirement hides an earlier loss, so this is also due at each way
 * into it: a system call and a signal. perf frees its events after a grace period.
 */
void ibudget_counter_check(struct ibudget_counter *c)
{
	struct perf_event *event;

	preempt_disable();
	event = READ_ONCE(c->event);
	if (event && c->on_hardware && !is_active(event) && !may_be_retired(event))
		c->lost = true;
	preempt_enable();
}

/*
 * In the thread, after ibudget_counter_collect(): count, and overflow within @period instructions.
 * Returns false if perf has no counter for it here and now.
 */
bool ibudget_counter_run(struct ibudget_counter *c, u64 period)
{
	u64 due = c->collected + min(period, MAX_PERIOD);
	bool active;

	/* An alarm that is still to come, and comes no later than it is wanted, can stay. */
	if (!c->running || READ_ONCE(c->overflowed) || c->due <= c->collected || c->due > due ||
	    !is_active(c->event)) {
		ibudget_counter_stop(c);
		if (perf_event_period(c->event, due - c->collected))
			return false;
		c->due = due;
		WRITE_ONCE(c->overflowed, false);
		WRITE_ONCE(c->running, true);
		perf_event_enable(c->event);
	}
	preempt_disable();
	active = is_active(c->event);
	c->on_hardware = active;
	preempt_enable();
	return active;
}

/* In the thread, after ibudget_counter_collect(). */
void ibudget_counter_stop(struct ibudget_counter *c)
{
	if (!c->running)
		return;
	WRITE_ONCE(c->running, false);
	c->on_hardware = false;
	perf_event_disable(c->event);
}

/* Instructions since the last ibudget_counter_collect(). */
u64 ibudget_counter_peek(struct ibudget_counter *c)
{
	u64 enabled, running;

	if (!c->running)
		return 0;
	return perf_event_read_value(c->event, &enabled, &running) - c->collected;
}

/* Any context but NMI, after any peek: add what is known of the count's quality to @event. */
void ibudget_counter_describe(struct ibudget_counter *c, struct ibudget_event *event)
{
	struct perf_event *counter;
	bool evicted;

	rcu_read_lock();
	counter = READ_ONCE(c->event);
	evicted = counter && READ_ONCE(counter->state) == PERF_EVENT_STATE_ERROR;
	rcu_read_unlock();
	/* The state comes first: one that is set as the thread switches in has cost nothing. */
	smp_rmb();
	/* Pairs with ibudget_counter_switch_out(). */
	if ((smp_load_acquire(&c->on_hardware) && evicted) || READ_ONCE(c->lost))
		event->flags |= IBUDGET_E_INEXACT;
	event->skid = c->skid;
}

void ibudget_counter_syscall_enter(struct ibudget_counter *c)
{
	ibudget_counter_check(c);
}

/* In the thread, with no lock. Returns whether it can count on as it was. */
bool ibudget_counter_syscall_exit(struct ibudget_counter *c)
{
	return !c->lost;
}

/* In the thread, with no lock: it has raised a signal, perhaps by an exception. */
void ibudget_counter_exception(struct ibudget_counter *c)
{
	c->exceptions++;
}

/* As ibudget_counter_peek() in the thread, with interrupts off and no lock. */
u64 ibudget_counter_peek_local(struct ibudget_counter *c)
{
	struct perf_event *event = READ_ONCE(c->event);

	if (!event || !READ_ONCE(c->running))
		return 0;
	/* perf_event_read_local() is not exported. */
	if (is_active(event))
		event->pmu->read(event);
	return local64_read(&event->count) - c->collected;
}

/* In the thread: as ibudget_counter_peek(), and start afresh. @lost says that some are missing. */
u64 ibudget_counter_collect(struct ibudget_counter *c, bool *lost)
{
	u64 instructions;

	ibudget_counter_check(c);
	c->on_hardware = false;
	*lost = c->lost;
	c->lost = false;

	instructions = ibudget_counter_peek(c);
	c->collected += instructions;
	if (instructions && c->collected >= c->due)
		c->skid = c->collected - c->due;
	return instructions;
}

/* In the thread's sched_switch. It must switch in, or collect, before it runs again. */
void ibudget_counter_switch_out(struct ibudget_counter *c)
{
	ibudget_counter_check(c);
	/* Pairs with ibudget_counter_describe(). */
	smp_store_release(&c->on_hardware, false);
}

/*
 * In the thread, with no lock. Returns whether it can count on as it was: perf may have found no
 * counter for it, and the driver drops an overflow that is under way at a switch. The event's count
 * dates from that switch, and no user instruction has run since.
 */
bool ibudget_counter_switch_in(struct ibudget_counter *c)
{
	struct perf_event *event;
	bool in_order;

	preempt_disable();
	event = READ_ONCE(c->event);
	in_order = event && READ_ONCE(c->running) && !c->lost && is_active(event) &&
		   local64_read(&event->count) < c->due;
	if (in_order)
		c->on_hardware = true;
	preempt_enable();
	return in_order;
}
