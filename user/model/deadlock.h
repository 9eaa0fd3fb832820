/* SPDX-License-Identifier: GPL-2.0 */
/* What blocked threads wait for, and whether that is each other. */
#ifndef IBUDGET_MODEL_DEADLOCK_H
#define IBUDGET_MODEL_DEADLOCK_H

#include <jansson.h>

#include "model/wakers.h"
#include "symbols/cache.h"

/* "waits at bank.c:11 for bank+48, held by T3". The caller frees it. */
char *wait_describe(const struct wakers *wakers, struct symbol_cache *cache,
		    const struct thread *thread);
/* With those words as its "text". */
json_t *wait_as_json(const struct wakers *wakers, struct symbol_cache *cache,
		     const struct thread *thread);
/* Do some threads wait, with no timeout, for each other's mutexes or exits? */
bool waits_form_a_cycle(const struct waits *waits);

#endif
