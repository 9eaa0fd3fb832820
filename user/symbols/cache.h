/* SPDX-License-Identifier: GPL-2.0 */
/* The symbols of each process of a run, read when they are first needed. */
#ifndef IBUDGET_SYMBOLS_CACHE_H
#define IBUDGET_SYMBOLS_CACHE_H

#include "symbols/symbols.h"

struct symbol_cache {
	GHashTable *by_pid;
	uint64_t changes; /* how often a thread was seen to load a library or to bind an IFUNC */
	bool is_under_debugger;
};

void symbol_cache_open(struct symbol_cache *cache);
void symbol_cache_close(struct symbol_cache *cache);
/* Those of a living thread's process, or NULL if they have not been asked for. */
struct symbols *symbol_cache_find(const struct symbol_cache *cache, const struct thread *thread);
/* The same, but never NULL. They last until the process ends or executes another program. */
struct symbols *symbol_cache_get(struct symbol_cache *cache, const struct thread *thread);
/* The same, with all that the process has loaded by now. */
struct symbols *symbol_cache_fresh(struct symbol_cache *cache, const struct thread *thread);
/* After each event that @tree has given to @thread. */
void symbol_cache_follow(struct symbol_cache *cache, const struct tree *tree,
			 const struct thread *thread);

#endif
