// SPDX-License-Identifier: GPL-2.0
#include <signal.h>

#include "search/interrupts.h"

#define PATIENCE 100000000
#define LIBRARY_SIGNAL 32
#define STATUS_OF_A_SIGNAL 128 /* plus its number, as a shell has it */

static uint64_t caught_by(const struct thread *thread)
{
	return procfs_signals(thread->event.tid, "SigCgt:");
}

static uint64_t blocked_by(const struct thread *thread)
{
	return procfs_signals(thread->event.tid, "SigBlk:");
}

/*
 * Those that have a handler, or are blocked for sigwait() or a signalfd. Only the C library blocks its
 * own signal, with all the others and for a moment. During sigwait() the mask is not to be seen.
 */
static uint64_t heard_by(const struct interrupts *interrupts, const struct thread *thread)
{
	uint64_t blocked = blocked_by(thread);

	if (thread->state == THREAD_BLOCKED && thread_syscall(thread)->wait == WAIT_SIGNAL)
		blocked = interrupts->heard;
	return caught_by(thread) | (blocked & SIGNAL_BIT(LIBRARY_SIGNAL) ? 0 : blocked);
}

static uint64_t unsent(const struct interrupts *interrupts)
{
	return interrupts->bounds ? interrupts->bounds->signals & ~interrupts->sent : 0;
}

static uint64_t delay_of(const struct model *model, const struct timer *timer)
{
	return timer->clock.kind == VCLOCK_WALL ?
		       vtime_due_in(&model->vtime, &timer->deadline) :
		       vclock_due_in(&model->vtime, timer->clock, &timer->deadline);
}

static void offer_timers(const struct model *model, const struct thread *thread, uint64_t delay,
			 struct offers *offers)
{
	for (unsigned int i = 0; i < model->timers.all->len && offers->count < MAX_OFFERS; i++) {
		const struct timer *timer = g_ptr_array_index(model->timers.all, i);
		const struct thread *receiver = tree_thread(model->tree, timer->target) ?: thread;

		/* A line stands for the first timer that has its signal. */
		if (timer->leader != thread->leader || !timer->signal ||
		    receiver->state == THREAD_EXITED ||
		    timers_find(&model->timers, receiver, timer->signal) != timer ||
		    delay_of(model, timer) > delay)
			continue;
		offers->at[offers->count++] = (struct offer){
			{ .number = timer->signal },
			{ TURN_SIGNAL, receiver->event.thread, .count = timer->signal },
			delay_of(model, timer),
		};
	}
}

static struct turn line_from_outside(const struct thread *thread, int number)
{
	return (struct turn){ TURN_SIGNAL, thread->event.thread, .is_outside = true,
			      .count = number };
}

struct offers interrupts_offer(const struct interrupts *interrupts, const struct thread *thread,
			       uint64_t delay)
{
	struct offers offers = { 0 }, timers = { 0 };
	uint64_t ready;

	if (!interrupts->is_open || thread->state == THREAD_EXITED)
		return offers;
	ready = unsent(interrupts) ? unsent(interrupts) & heard_by(interrupts, thread) : 0;
	for (int number = 1; ready && number < NSIG && offers.count < MAX_OFFERS; number++) {
		if (ready & SIGNAL_BIT(number))
			offers.at[offers.count++] =
				(struct offer){ { number, true },
						.line = line_from_outside(thread, number) };
	}
	offer_timers(interrupts->model, thread, delay, &timers);
	/* Any other only ends the program, as a watchdog's does, wherever it comes. */
	for (unsigned int i = 0; i < timers.count && offers.count < MAX_OFFERS; i++) {
		uint64_t signal = SIGNAL_BIT(timers.at[i].signal.number);

		if ((interrupts->bounds->tally->awaited & signal) || (caught_by(thread) & signal))
			offers.at[offers.count++] = timers.at[i];
	}
	return offers;
}

static bool awaits_a_handler(const struct interrupts *interrupts)
{
	return interrupts->bounds->signals & ~interrupts->heard;
}

/* No rule holds a thread at sigaction(), so until there is a handler it stops behind each call. */
void interrupts_prepare(struct interrupts *interrupts, const struct thread *thread,
			struct ibudget_request *request)
{
	bool sets_timer = thread_is_offered(thread, EFFECT_ALARM) ||
			  thread_is_offered(thread, EFFECT_ITIMER_SET) ||
			  thread_is_offered(thread, EFFECT_TIMER_SET);

	if (interrupts->bounds && (awaits_a_handler(interrupts) || sets_timer))
		request->calls = MIN(request->calls, thread->event.calls + 1);
}

bool interrupts_update(struct interrupts *interrupts, const struct thread *thread)
{
	struct offers timers = { 0 };

	if (!interrupts->bounds || thread->state == THREAD_EXITED)
		return false;
	if (awaits_a_handler(interrupts)) {
		interrupts->heard |= interrupts->bounds->signals & heard_by(interrupts, thread);
		interrupts->bounds->tally->heard |= interrupts->heard;
	}
	if (interrupts->is_open)
		return false;
	offer_timers(interrupts->model, thread, UINT64_MAX, &timers);
	interrupts->is_open = interrupts->heard || timers.count;
	return interrupts->is_open;
}

void interrupts_note_timers(const struct interrupts *interrupts, const struct thread *thread,
			    uint64_t max_delay)
{
	struct offers timers = { 0 };
	struct tally *tally;

	if (!interrupts->is_open || thread->state == THREAD_EXITED)
		return;
	tally = interrupts->bounds->tally;
	offer_timers(interrupts->model, thread, MAX(max_delay, LONGEST_STALL), &timers);
	for (const struct offer *offer = timers.at; offer < timers.at + timers.count; offer++) {
		tally->far |= SIGNAL_BIT(offer->signal.number);
		tally->timely |= offer->delay <= max_delay ? SIGNAL_BIT(offer->signal.number) : 0;
	}
	/* The C library's own signal starts the thread of a SIGEV_THREAD. */
	if (tally->far & ~tally->awaited)
		tally->awaited |= caught_by(thread) | SIGNAL_BIT(LIBRARY_SIGNAL);
}

static bool is_stuck(const struct model *model)
{
	return !model->tree->runnable.count && !model->mail.news->len &&
	       !waits_earliest(&model->waits) && !timers_earliest(&model->timers);
}

uint64_t interrupts_patience(struct interrupts *interrupts, uint64_t progress)
{
	if (!(unsent(interrupts) & interrupts->heard))
		return UINT64_MAX;
	if (is_stuck(interrupts->model))
		return 0;
	interrupts->awaited_since = interrupts->awaited_since ?: progress;
	return less(interrupts->awaited_since + PATIENCE, progress);
}

/* As the kernel picks one: the first that does not block it. */
static const struct thread *receiver_of(const struct interrupts *interrupts, int number)
{
	const struct thread *first = NULL;

	tree_for_each(thread, interrupts->model->tree) {
		if (thread->state == THREAD_EXITED ||
		    !(heard_by(interrupts, thread) & SIGNAL_BIT(number)))
			continue;
		if (!(blocked_by(thread) & SIGNAL_BIT(number)))
			return thread;
		first = first ?: thread;
	}
	return first;
}

bool interrupts_take_unsent(struct interrupts *interrupts, struct turn *line)
{
	interrupts->awaited_since = 0;
	for (int number = 1; unsent(interrupts) && number < NSIG; number++) {
		const struct thread *thread = unsent(interrupts) & SIGNAL_BIT(number) ?
						      receiver_of(interrupts, number) :
						      NULL;

		if (thread) {
			*line = line_from_outside(thread, number);
			interrupts->sent |= SIGNAL_BIT(number);
			return true;
		}
	}
	return false;
}

bool interrupts_explain(const struct interrupts *interrupts, struct ending ending)
{
	int number = ending.number - (ending.kind == ENDING_EXIT ? STATUS_OF_A_SIGNAL : 0);

	return number > 0 && number < NSIG && (interrupts->sent & SIGNAL_BIT(number));
}
