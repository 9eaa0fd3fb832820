/* SPDX-License-Identifier: GPL-2.0 */
/* Names for where a living thread is, as a schedule has them. */
#ifndef IBUDGET_SYMBOLS_NAMES_H
#define IBUDGET_SYMBOLS_NAMES_H

#include "symbols/cache.h"

/*
 * Symbol+offset in the program, and file+offset elsewhere, so that it does not matter who has debug
 * symbols for a library. NULL inside a debugger's displaced step. It lasts until the next refresh.
 */
const char *names_place(struct symbol_cache *cache, const struct thread *thread, uint64_t pc);
/* The same, for an until line: a location that stands for this address and no other. Allocated. */
char *names_sole_place(struct symbol_cache *cache, const struct thread *thread, uint64_t pc);
/* The same with no look at the program, for a run with the same addresses. Allocated. */
char *names_bare_address(uint64_t pc);
/* The one address that such a name stands for in the thread's process just now, or 0. */
uint64_t names_address(struct symbol_cache *cache, const struct thread *thread, const char *text);
/* Is the thread at the location @text? */
bool names_is_at(struct symbol_cache *cache, const struct thread *thread, const char *text);
/* "parse+0x1c (app.c:41)". The caller frees it. */
char *names_describe(struct symbol_cache *cache, const struct thread *thread);

#endif
