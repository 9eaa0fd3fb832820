// SPDX-License-Identifier: GPL-2.0
#include <linux/futex.h>
#include <sys/stat.h>

#include "call/polled.h"
#include "model/holders.h"
#include "model/wakers.h"

/*
 * What one process sends another to tell it something. Those of the keyboard are left out: every
 * Python program catches one, and it comes from a user who gives up. The C library keeps 32 and 33.
 */
#define MESSAGE_SIGNALS                                                                            \
	(SIGNAL_BIT(SIGHUP) | SIGNAL_BIT(SIGTERM) | SIGNAL_BIT(SIGUSR1) | SIGNAL_BIT(SIGUSR2) |    \
	 SIGNAL_BIT(SIGIO) | SIGNAL_BIT(SIGPWR) | -SIGNAL_BIT(34))

static enum waker waker_of_futex(struct border *border, const struct thread *thread)
{
	const struct ibudget_event *event = &thread->event;
	bool needs_holder = futex_inherits_priority(event) || border->has_ring;
	bool is_private = event->args[1] & FUTEX_PRIVATE_FLAG;
	struct holder holder;

	if (is_private && !needs_holder)
		return WAKER_INSIDE;
	holder = holder_of(border->tree, thread);
	if (needs_holder && !holder.thread)
		return WAKER_UNKNOWN;
	return is_private || holder.is_joined ? WAKER_INSIDE :
						reach_of_memory(border, thread, event->args[0]);
}

static enum waker waker_of_futexes(struct border *border, const struct call *call)
{
	bool is_list = !(call->syscall->flags & SYSCALL_NAMES_FUTEX);
	struct futex_waitv one = { .uaddr = call->args[0], .flags = call->args[3] };
	enum waker widest = border->has_ring ? WAKER_UNKNOWN : WAKER_INSIDE;

	for (size_t i = 0; i < (is_list ? (unsigned int)call->args[1] : 1); i++) {
		if (is_list && !call_take(call, call->args[0] + i * sizeof(one), &one, sizeof(one)))
			return WAKER_UNKNOWN;
		if (!(one.flags & FUTEX_PRIVATE_FLAG))
			widest = MAX(widest, reach_of_memory(border, call->thread, one.uaddr));
	}
	return widest;
}

/* A child that has ended is its parent's to collect only once a debugger has seen it. */
static enum waker waker_of_parent(const struct border *border, const struct thread *parent)
{
	if (border->is_attached || (border->traces && parent->event.own_tid == parent->event.tid))
		return WAKER_UNKNOWN;
	for (unsigned int number = border->tree->nr_threads; number; number--) {
		const struct thread *thread = tree_thread(border->tree, number);

		if (thread->state != THREAD_EXITED && thread->event.pid != parent->event.pid)
			return WAKER_INSIDE;
	}
	return WAKER_UNKNOWN;
}

static enum waker waker_of_descriptor(const struct border *border, const struct call *call)
{
	const struct channel *channel =
		channel_of(border->channels, call->thread, call_fd(call, 0));
	enum waker waker = reach_of_descriptor(border, call->thread, call_fd(call, 0));

	return waker == WAKER_OUTSIDE && call->syscall->wait == WAIT_OUTPUT &&
			       !channel_is_socket(channel) ?
		       WAKER_READER :
		       waker;
}

/* A file that is not ready is one of /proc or /sys, which tells of news. */
static enum waker waker_of_poll(const struct border *border, const struct call *call)
{
	bool is_partial;
	g_autoptr(GArray) fds = polled_by_call(call, &is_partial);
	enum waker widest = fds->len ? WAKER_INSIDE : WAKER_SIGNAL;

	array_for_each(const int, fd, fds)
		widest = MAX(widest, reach_of_descriptor(border, call->thread, *fd));
	return widest == WAKER_READER ? WAKER_OUTSIDE : MAX(widest, is_partial ? WAKER_UNKNOWN : 0);
}

/* A name of no known type is one that its file system is being asked for. */
static bool opens_a_file(const struct call *call)
{
	struct path path;
	mode_t type;

	path_of(call, 0, &path);
	type = descriptor_type_at(call->thread->event.tid, path.directory, path.text);
	return !S_ISFIFO(type) && !S_ISCHR(type);
}

/* Where threads serve pages or files, each sleep is a block. Only the kernel can tell which it is. */
static enum waker waker_of_sleep(const struct wakers *wakers, const struct thread *thread)
{
	struct sysfs_line place = sysfs_read(PROC_PATH(thread->event.tid, "wchan"));
	bool has_files = wakers->world->channels.has_served_files;

	if (!strcmp(place.line, "handle_userfault"))
		return wakers->border->lends_descriptors ? WAKER_READER : WAKER_INSIDE;
	if (has_files && (strstr(place.line, "request_wait") || strstr(place.line, "folio_wait")))
		return WAKER_UNKNOWN;
	return process_state(thread->event.tid) == 'D' ? WAKER_READER : WAKER_UNJUDGED;
}

static enum waker waker_of_call(const struct wakers *wakers, const struct call *call)
{
	const struct thread *thread = call->thread, *holder;
	struct border *border = wakers->border;

	switch ((enum wait_kind)call->syscall->wait) {
	case WAIT_FUTEX:
		return waker_of_futex(border, thread);
	case WAIT_FUTEXES:
		return waker_of_futexes(border, call);
	case WAIT_SLEEP:
		return wait_of(wakers->waits, thread)->timed.is_set ? WAKER_INSIDE : WAKER_UNKNOWN;
	case WAIT_VFORK:
		return WAKER_INSIDE;
	case WAIT_SIGNAL:
		return WAKER_SIGNAL;
	case WAIT_CHILD:
		return waker_of_parent(border, thread);
	case WAIT_HALT:
		return process_state(thread->event.tid) == 't' ? WAKER_INSIDE : WAKER_OUTSIDE;
	case WAIT_SYSTEM_V:
		return reach_of_system_v(border, call);
	case WAIT_INPUT:
	case WAIT_OUTPUT:
		return waker_of_descriptor(border, call);
	case WAIT_LOCK:
		return locks_are_inside(wakers->locks, thread, &holder) ? WAKER_INSIDE :
									  WAKER_UNKNOWN;
	case WAIT_QUEUE:
		return reach_of_queue(border, thread, call_fd(call, 0));
	case WAIT_POLL:
	case WAIT_SELECT:
	case WAIT_EPOLL:
		return waker_of_poll(border, call);
	case WAIT_OPEN:
		return opens_a_file(call) ? WAKER_READER : WAKER_OUTSIDE;
	case WAIT_PAGE:
	case WAIT_FILE:
	case WAIT_FILE_SYSTEM:
		return WAKER_READER;
	case WAIT_OTHER:
		break;
	}
	if (call->syscall->effect == EFFECT_SENDFILE || call->syscall->effect == EFFECT_CONNECT)
		return reach_of_descriptor(border, thread, call_fd(call, 0));
	if (call->syscall->effect == EFFECT_RING_ENTER && border_knows_descriptors(border))
		return WAKER_INSIDE;
	/* A wait that may be endless is still better than a deadlock that is none. */
	return WAKER_OUTSIDE;
}

static enum waker judge(const struct wakers *wakers, const struct thread *thread)
{
	const struct exchange *exchange = exchange_of(&wakers->world->inputs, thread);
	struct call call = call_of(thread, NULL);
	enum waker waker = WAKER_UNJUDGED;

	if (exchange->state >= EXCHANGE_LATE && !thread_is_halted(thread))
		return exchange->state == EXCHANGE_PARKED || (exchange->state == EXCHANGE_ENDLESS &&
							      wakers->expects_deadlock) ?
			       WAKER_INSIDE :
			       WAKER_OUTSIDE;
	if (wakers->world->serves_pages && !thread_is_halted(thread))
		waker = waker_of_sleep(wakers, thread);
	waker = waker ?: waker_of_call(wakers, &call);
	return wakers->border->ordered_signals ? MAX(waker, WAKER_UNKNOWN) : waker;
}

enum waker waker_of(const struct wakers *wakers, const struct thread *thread)
{
	struct wait *wait = wait_of(wakers->waits, thread);

	wait->waker = wait->waker ?: judge(wakers, thread);
	return wait->waker;
}

bool wait_is_certain(const struct wakers *wakers, const struct thread *thread)
{
	enum wait_kind kind = thread_syscall(thread)->wait;

	/* With none of its descriptors leading outside, it would be no input. */
	if (kind >= WAIT_POLL && wakers->world->inputs.journal)
		return true;
	return waker_of(wakers, thread) <= WAKER_SIGNAL ||
	       (kind == WAIT_PAGE && waker_of(wakers, thread) != WAKER_READER);
}

bool wait_is_for_a_reader(const struct wakers *wakers, const struct thread *thread)
{
	enum wait_kind kind = thread_syscall(thread)->wait;

	if (!wakers->world->serves_pages && kind != WAIT_OPEN && kind != WAIT_FILE_SYSTEM &&
	    (kind < WAIT_INPUT || kind > WAIT_FILE))
		return false;
	return waker_of(wakers, thread) == WAKER_READER;
}

void wakers_judge_again(struct wakers *wakers)
{
	const struct tree *tree = wakers->waits->tree;

	tree_for_each_in(thread, tree, &tree->blocked) {
		struct wait *wait = wait_of(wakers->waits, thread);

		if (wait->waker < WAKER_UNKNOWN || thread_syscall(thread)->wait == WAIT_LOCK)
			wait->waker = WAKER_UNJUDGED;
	}
}

static bool polls_a_shared_pipe(const struct call *call)
{
	bool is_partial;
	g_autoptr(GArray) fds = polled_by_call(call, &is_partial);

	array_for_each(const int, fd, fds) {
		if (memory_is_shared(&call->thread->memory, *fd, 0))
			return true;
	}
	return false;
}

static bool waits_on_what_is_shared(const struct border *border, const struct thread *thread)
{
	struct call call = call_of(thread, NULL);

	switch (call.syscall->wait) {
	case WAIT_FUTEX:
		return border->has_waited_in_file && !(call.args[1] & FUTEX_PRIVATE_FLAG) &&
		       memory_is_shared(&thread->memory, -1, call.args[0]);
	case WAIT_INPUT:
	case WAIT_OUTPUT:
		return memory_is_shared(&thread->memory, call_fd(&call, 0), 0);
	default:
		return call.syscall->wait >= WAIT_POLL && polls_a_shared_pipe(&call);
	}
}

bool wakers_find_newcomer(struct wakers *wakers)
{
	const struct tree *tree = wakers->waits->tree;
	bool is_found = false;

	tree_for_each_in(thread, tree, &tree->blocked) {
		struct wait *wait = wait_of(wakers->waits, thread);

		if (wait->waker > WAKER_SIGNAL || !waits_on_what_is_shared(wakers->border, thread))
			continue;
		wait->waker = judge(wakers, thread);
		is_found |= wait->waker > WAKER_SIGNAL;
	}
	return is_found;
}

/* Could another process have taken a copy of what it waits on? */
static bool waits_on_a_file(const struct border *border, const struct thread *thread)
{
	enum wait_kind kind = thread_syscall(thread)->wait;

	if (kind == WAIT_FUTEX || kind == WAIT_FUTEXES)
		return border->has_waited_in_file;
	return kind == WAIT_INPUT || kind == WAIT_OUTPUT || kind == WAIT_QUEUE || kind >= WAIT_POLL;
}

static bool catches_messages(const struct thread *thread)
{
	return procfs_signals(thread->event.tid, "SigCgt:") & MESSAGE_SIGNALS;
}

bool wait_is_ready_for_a_signal(const struct wakers *wakers, const struct thread *thread)
{
	const struct syscall *syscall = thread_syscall(thread);

	/* A wait for input that only a signal could end is one on a signalfd. */
	return waker_of(wakers, thread) == WAKER_SIGNAL &&
	       ((syscall->flags & SYSCALL_TAKES_SIGNAL) || catches_messages(thread) ||
		(syscall->wait == WAIT_INPUT &&
		 (procfs_number(
			  PROC_PATH(thread->event.tid, "fdinfo/%d", (int)thread->event.args[0]),
			  "sigmask:", 16) &
		  MESSAGE_SIGNALS)));
}

/* A handler may post a semaphore or write to a pipe, but it frees no lock and ends no child. */
static bool handler_may_end(const struct wakers *wakers, const struct thread *thread)
{
	enum wait_kind kind = thread_syscall(thread)->wait;

	return kind != WAIT_CHILD && kind != WAIT_VFORK && kind != WAIT_LOCK && kind != WAIT_HALT &&
	       kind != WAIT_PAGE && !holder_of(wakers->waits->tree, thread).thread &&
	       catches_messages(thread);
}

bool wakers_look_again(struct wakers *wakers)
{
	const struct tree *tree = wakers->waits->tree;
	bool needs_strangers = false;

	if (wakers->looked_at == tree->wake_ups)
		return false;
	wakers->looked_at = tree->wake_ups;
	tree_for_each_in(thread, tree, &tree->blocked)
		needs_strangers |= waits_on_a_file(wakers->border, thread);
	if (needs_strangers)
		border_look_at_strangers(wakers->border);
	wakers_judge_again(wakers);
	tree_for_each_in(thread, tree, &tree->blocked) {
		if (waker_of(wakers, thread) == WAKER_INSIDE && handler_may_end(wakers, thread))
			wait_of(wakers->waits, thread)->waker = WAKER_SIGNAL;
	}
	return true;
}
