// SPDX-License-Identifier: GPL-2.0
#include "symbols/cache.h"

void symbol_cache_open(struct symbol_cache *cache)
{
	*cache = (struct symbol_cache){ .by_pid = g_hash_table_new_full(
						NULL, NULL, NULL, (GDestroyNotify)symbols_close) };
}

void symbol_cache_close(struct symbol_cache *cache)
{
	g_hash_table_unref(cache->by_pid);
}

struct symbols *symbol_cache_find(const struct symbol_cache *cache, const struct thread *thread)
{
	struct symbols *symbols =
		g_hash_table_lookup(cache->by_pid, GINT_TO_POINTER(thread->event.pid));

	if (symbols)
		symbols->memory = thread->memory;
	return symbols;
}

struct symbols *symbol_cache_get(struct symbol_cache *cache, const struct thread *thread)
{
	struct symbols *symbols = symbol_cache_find(cache, thread);

	if (!symbols) {
		symbols = symbols_open(&thread->memory);
		g_hash_table_insert(cache->by_pid, GINT_TO_POINTER(thread->event.pid), symbols);
	}
	return symbols;
}

struct symbols *symbol_cache_fresh(struct symbol_cache *cache, const struct thread *thread)
{
	struct symbols *symbols = symbol_cache_find(cache, thread);

	if (symbols)
		symbols_refresh(symbols);
	return symbols ?: symbol_cache_get(cache, thread);
}

void symbol_cache_follow(struct symbol_cache *cache, const struct tree *tree,
			 const struct thread *thread)
{
	pid_t pid = thread->event.pid;

	if (thread->event.type == IBUDGET_EVENT_EXEC ||
	    (thread->state == THREAD_EXITED && symbol_cache_find(cache, thread) &&
	     !tree_has_process(tree, pid)))
		g_hash_table_remove(cache->by_pid, GINT_TO_POINTER(pid));
}
