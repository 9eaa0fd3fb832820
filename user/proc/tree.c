// SPDX-License-Identifier: GPL-2.0
#include <errno.h>

#include "base/error.h"
#include "os/syscalls.h"
#include "proc/refusal.h"
#include "proc/tree.h"

void tree_open(struct tree *tree, struct ibudget *device, GError **error)
{
	*tree = (struct tree){
		.memory = { .device = device, .error = error },
		.threads = g_ptr_array_new_with_free_func(g_free),
		.by_id = g_hash_table_new(NULL, NULL),
		.by_own_id = g_hash_table_new(NULL, NULL),
		.nr_processes = 1,
	};
}

void tree_close(struct tree *tree)
{
	g_ptr_array_unref(tree->threads);
	g_hash_table_unref(tree->by_id);
	g_hash_table_unref(tree->by_own_id);
	bitset_free(&tree->runnable);
	bitset_free(&tree->blocked);
}

void tree_grow(struct tree *tree, unsigned int highest)
{
	for (; tree->nr_threads < highest; tree->nr_alive++) {
		struct thread *thread = g_new0(struct thread, 1);

		thread->event.thread = ++tree->nr_threads;
		thread->memory = tree->memory;
		thread->leader = 1;
		g_ptr_array_add(tree->threads, thread);
	}
}

void tree_introduce(struct tree *tree, struct thread *thread, pid_t tid, pid_t pid)
{
	const struct thread *other;

	thread->event.pid = pid;
	if (thread->event.tid == tid)
		return;
	thread->event.tid = thread->memory.tid = tid;
	other = tree_find(tree, tid);
	if (tid > 0 && (!other || other->event.thread < thread->event.thread))
		g_hash_table_insert(tree->by_id, GINT_TO_POINTER(tid), thread);
}

static void set_state(struct tree *tree, struct thread *thread, enum thread_state state)
{
	tree->wake_ups += state == THREAD_RUNNABLE && thread->state != state;
	thread->earlier_state = thread->state;
	thread->state = state;
	bitset_put(&tree->runnable, thread->event.thread, state == THREAD_RUNNABLE);
	bitset_put(&tree->blocked, thread->event.thread, state == THREAD_BLOCKED);
}

void tree_set_blocked(struct tree *tree, struct thread *thread, bool is_blocked)
{
	set_state(tree, thread, is_blocked ? THREAD_BLOCKED : THREAD_RUNNABLE);
}

/* An id has 22 bits. */
static void *own_key(uint64_t namespace, uint64_t id)
{
	return GSIZE_TO_POINTER(namespace << 32 | id);
}

void tree_end(struct tree *tree, struct thread *thread)
{
	if (thread->state == THREAD_EXITED)
		return;
	thread->ended = ++tree->sequence;
	tree->nr_alive--;
	set_state(tree, thread, THREAD_EXITED);
}

void tree_charge(struct tree *tree, const struct thread *thread, uint64_t count)
{
	tree_thread(tree, thread->event.thread)->count += count;
	tree->count += count;
}

static bool has_moved(const struct ibudget_event *earlier, const struct ibudget_event *later)
{
	if (later->instructions != earlier->instructions || later->calls != earlier->calls)
		return true;
	/* A wake-up may put the pc back on the call. */
	return later->engine == IBUDGET_ENGINE_NONE && later->type != IBUDGET_EVENT_WOKEN &&
	       earlier->type &&
	       (later->branches != earlier->branches || later->pc != earlier->pc ||
		later->sp != earlier->sp || later->type == IBUDGET_EVENT_POINT ||
		later->type == IBUDGET_EVENT_INTERRUPTED);
}

static bool is_behind_a_call(const struct thread *thread, const struct ibudget_event *later)
{
	const struct ibudget_event *earlier = &thread->event;
	bool stays = thread_is_behind_a_call(thread) && later->calls == earlier->calls;

	switch (later->type) {
	case IBUDGET_EVENT_BLOCKED:
		return later->detail != IBUDGET_NO_CALL;
	case IBUDGET_EVENT_WOKEN:
		return stays || later->calls != earlier->calls;
	case IBUDGET_EVENT_WOKE:
	case IBUDGET_EVENT_RETURNED:
	case IBUDGET_EVENT_EXEC:
		return true;
	case IBUDGET_EVENT_SYSCALL:
	case IBUDGET_EVENT_BORN:
		return false;
	default:
		if (later->branches != earlier->branches)
			return false;
		if (earlier->type == IBUDGET_EVENT_SYSCALL)
			return later->calls == earlier->calls + 1 &&
			       (later->pc == earlier->pc + SYSCALL_LENGTH ||
				(later->flags & IBUDGET_E_RESTARTS));
		return stays && later->pc == earlier->pc;
	}
}

uint64_t thread_stamp_at(const struct thread *thread, const struct ibudget_event *later)
{
	return 2 * later->calls + !is_behind_a_call(thread, later);
}

static void add_progress(struct tree *tree, struct thread *thread,
			 const struct ibudget_event *later)
{
	const struct ibudget_event *earlier = &thread->event;
	bool moves = has_moved(earlier, later);

	tree->instructions += later->instructions - earlier->instructions;
	tree->traps += later->steps - earlier->steps + later->hits - earlier->hits;
	tree->moves += moves;
	thread->moves += moves;
	thread->stamp = thread_stamp_at(thread, later);
	tree_charge(tree, thread, measure_between(tree->rule, earlier, later));
}

struct thread *tree_apply(struct tree *tree, const struct ibudget_event *event)
{
	struct thread *thread;

	tree_grow(tree, event->threads);
	tree->is_inexact |= event->flags & IBUDGET_E_INEXACT;
	thread = tree_thread(tree, event->thread);
	if (!thread || thread->state == THREAD_EXITED || event->type == IBUDGET_EVENT_MISSED ||
	    event->type == IBUDGET_EVENT_CPU || event->type == IBUDGET_EVENT_SIGNAL)
		return NULL;
	if (event->type == IBUDGET_EVENT_BORN) {
		thread->creator = event->detail;
		thread->born = ++tree->sequence;
		tree->nr_processes += event->tid == event->pid;
		thread->leader = event->tid == event->pid ?
					 event->thread :
					 tree_thread(tree, thread->creator)->leader;
	}
	if (event->own_tid && event->own_tid != thread->event.own_tid)
		g_hash_table_insert(tree->by_own_id, own_key(event->pid_namespace, event->own_tid),
				    thread);
	add_progress(tree, thread, event);
	tree_introduce(tree, thread, event->tid, event->pid);
	thread->event = *event;
	if (!(event->flags & IBUDGET_E_RELEASED)) {
		set_state(tree, thread,
			  event->type == IBUDGET_EVENT_BLOCKED ? THREAD_BLOCKED : THREAD_RUNNABLE);
		return thread;
	}
	if (event->pid == tree_thread(tree, 1)->event.pid)
		tree->wait_status = (int)event->detail;
	tree_end(tree, thread);
	return thread;
}

struct thread *tree_find(const struct tree *tree, pid_t tid)
{
	struct thread *thread = g_hash_table_lookup(tree->by_id, GINT_TO_POINTER(tid));

	return thread && thread->event.tid == tid ? thread : NULL;
}

struct thread *tree_find_as(const struct tree *tree, const struct thread *asker, uint64_t id)
{
	return id > INT_MAX ? NULL :
			      g_hash_table_lookup(tree->by_own_id,
						  own_key(asker->event.pid_namespace, id));
}

bool tree_knows_id(const struct tree *tree, uint64_t id)
{
	return id <= INT_MAX && g_hash_table_contains(tree->by_id, GINT_TO_POINTER(id));
}

static bool has_thread_of(const struct tree *tree, const struct bitset *threads, pid_t pid)
{
	tree_for_each_in(thread, tree, threads) {
		if (thread->event.pid == pid)
			return true;
	}
	return false;
}

bool tree_has_process(const struct tree *tree, pid_t pid)
{
	return has_thread_of(tree, &tree->runnable, pid) ||
	       has_thread_of(tree, &tree->blocked, pid);
}

bool tree_first_has_ended(const struct tree *tree)
{
	const struct thread *first = tree_thread(tree, 1);

	return first && first->state == THREAD_EXITED && !tree_has_process(tree, first->event.pid);
}

enum gap gap_of(const struct ibudget_event *event)
{
	if (event->type == IBUDGET_EVENT_MISSED)
		return GAP_MISSED;
	if (event->type == IBUDGET_EVENT_DENIED)
		return GAP_DENIED;
	if (event->type == IBUDGET_EVENT_UNSUPPORTED || (event->flags & IBUDGET_E_32BIT))
		return GAP_32BIT;
	if (((event->flags & IBUDGET_E_INEXACT) && !(event->flags & IBUDGET_E_BOUNDED)) ||
	    (event->flags & IBUDGET_E_BRANCHES_INEXACT))
		return GAP_LOST;
	return GAP_NONE;
}

char *gap_describe(const struct ibudget_event *event, const char *consequence)
{
	switch (gap_of(event)) {
	case GAP_MISSED:
		return g_strdup_printf(
			"a thread that T%u created could not be followed (%s), so %s; see the limits in /sys/module/ibudget/parameters",
			event->thread, strerror((int)labs(event->detail)), consequence);
	case GAP_DENIED:
		return g_strdup_printf(
			"T%u gained privileges or hid itself from debuggers, so %s; use a readable copy that is not setuid",
			event->thread, consequence);
	case GAP_32BIT:
		return g_strdup_printf("T%u runs 32-bit code, so %s; build it for 64 bits",
				       event->thread, consequence);
	default:
		return g_strdup_printf(
			"some instructions of T%u ran uncounted, so %s; stop other users of perf and uprobes, or use --engine step",
			event->thread, consequence);
	}
}

bool gap_fail(GError **error, int code, const struct ibudget_event *event, const char *consequence)
{
	g_autofree char *text = gap_describe(event, consequence);

	if (gap_of(event) == GAP_MISSED && (event->detail == EUSERS || event->detail == EDQUOT))
		return fail_refused(error, (int)-event->detail);
	return error_set(error, code, "%s", text);
}
