// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>

#include "base/json.h"
#include "model/deadlock.h"
#include "model/holders.h"
#include "model/wait_args.h"
#include "symbols/demangle.h"
#include "symbols/unwind.h"

/* The thread without which this one stays blocked for ever, or NULL. */
static const struct thread *awaited_by(const struct waits *waits, const struct thread *thread)
{
	const struct wait *wait = wait_of(waits, thread);

	if (thread->state != THREAD_BLOCKED || wait->timed.is_set)
		return NULL;
	return holder_of(waits->tree, thread).thread;
}

bool waits_form_a_cycle(const struct waits *waits)
{
	unsigned int *reached_from = g_new0(unsigned int, waits->tree->nr_threads + 1);
	bool has_circle = false;

	bitset_for_each(first, &waits->tree->blocked) {
		const struct thread *thread = tree_thread(waits->tree, first);

		while (thread && !reached_from[thread->event.thread]) {
			reached_from[thread->event.thread] = first;
			thread = awaited_by(waits, thread);
		}
		has_circle |= thread && reached_from[thread->event.thread] == first;
	}
	g_free(reached_from);
	return has_circle;
}

static char *name_futex(const struct ibudget_event *event, const char *noun)
{
	struct proc_file maps __cleanup(procfs_close) = mappings_open(event->tid);
	uint64_t address = event->args[0];
	struct mapping mapping;
	bool is_shared = mappings_find(&maps, address, &mapping) && mapping.is_shared;
	bool has_name = is_shared && strcmp(mapping.path, "/dev/zero (deleted)") != 0;

	return g_strdup_printf("a %s at 0x%" PRIx64 "%s%s%s", noun, address,
			       is_shared ? " in shared memory" : "", has_name ? " from " : "",
			       has_name ? mapping.path : "");
}

static char *name_object(const struct wakers *wakers, const struct symbols *symbols,
			 const struct thread *thread, struct holder holder)
{
	const struct syscall *syscall = thread_syscall(thread);

	if (holder.is_joined)
		return g_strdup_printf("T%u to exit", holder.thread->event.thread);
	if (syscall->wait != WAIT_FUTEX && !(syscall->flags & SYSCALL_NAMES_FUTEX))
		return wait_name_object(&wakers->world->channels, thread,
					wait_of(wakers->waits, thread)->timed.is_set);
	return symbols_name_data(symbols, thread->event.args[0]) ?:
		       name_futex(&thread->event, holder.thread ? "mutex" : "futex");
}

static char *put_in_words(const struct place *place, const char *raw_object,
			  const struct thread *holder)
{
	g_autofree char *raw_where =
		place->file ? g_strdup_printf("%s:%d", basename(place->file), place->line) :
			      place_describe(place);
	g_autofree char *where = demangle(raw_where);
	g_autofree char *object = demangle(raw_object);

	if (!holder)
		return g_strdup_printf("waits at %s for %s", where, object);
	return g_strdup_printf("waits at %s for %s, held by T%u%s", where, object,
			       holder->event.thread,
			       holder->state == THREAD_EXITED ? ", which has exited" : "");
}

json_t *wait_as_json(const struct wakers *wakers, struct symbol_cache *cache,
		     const struct thread *thread)
{
	struct symbols *symbols = symbol_cache_fresh(cache, thread);
	struct place place = unwind_to_program(symbols, thread);
	struct holder holder = holder_of(wakers->waits->tree, thread);
	const struct thread *owner = holder.is_joined ? NULL : holder.thread;
	g_autofree char *object = name_object(wakers, symbols, thread, holder);
	g_autofree char *text = NULL;

	if (thread_syscall(thread)->wait == WAIT_LOCK)
		locks_are_inside(wakers->locks, thread, &owner);
	text = put_in_words(&place, object, owner);

	return JSON_FIELDS(
		{ "thread", json_thread(thread->event.thread) }, { "pc", json_address(place.pc) },
		{ "symbol", json_text(place.symbol) }, { "file", json_text(place.file) },
		{ "line", json_count_if(place.file, place.line) }, { "object", json_text(object) },
		{ "holder", owner ? json_thread(owner->event.thread) : json_null() },
		{ "text", json_text(text) });
}

char *wait_describe(const struct wakers *wakers, struct symbol_cache *cache,
		    const struct thread *thread)
{
	json_auto_t *wait = wait_as_json(wakers, cache, thread);

	return g_strdup(json_text_in(wait, "text"));
}
