/* SPDX-License-Identifier: GPL-2.0 */
/* A held thread's stack, for people to read: a GArray of struct stack_frame, innermost first. */
#ifndef IBUDGET_SYMBOLS_STACK_H
#define IBUDGET_SYMBOLS_STACK_H

#include "base/json.h"
#include "symbols/frames.h"

/* Never empty. It outlasts @symbols and the thread; free it with g_array_unref(). */
GArray *stack_of(struct symbols *symbols, const struct thread *thread);
/* The innermost frame that is the user's own, or NULL. */
const struct stack_frame *stack_users_frame(const GArray *stack);
/* A list of objects with pc, function, module, file, line, inlined, script and user. */
json_t *stack_as_json(const GArray *stack);

#endif
