/* SPDX-License-Identifier: GPL-2.0 */
/* The one thread that a futex wait depends on, where that is sure. */
#ifndef IBUDGET_MODEL_HOLDERS_H
#define IBUDGET_MODEL_HOLDERS_H

#include "proc/tree.h"

struct holder {
	const struct thread *thread; /* or NULL */
	bool is_joined; /* else it holds a mutex */
};

/* For a blocked thread. */
struct holder holder_of(const struct tree *tree, const struct thread *waiter);
bool futex_inherits_priority(const struct ibudget_event *event);

#endif
