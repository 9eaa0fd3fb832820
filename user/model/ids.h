/* SPDX-License-Identifier: GPL-2.0 */
/* The few calls that a pid namespace, or the lack of one, leaves to the model. */
#ifndef IBUDGET_MODEL_IDS_H
#define IBUDGET_MODEL_IDS_H

#include "call/call.h"

struct ids {
	const struct tree *tree;
	uint64_t pid_namespace; /* that T1 has started in */
	bool are_pinned;
	bool are_stale; /* the recording's were pinned, and may now be those of strangers */
	bool hides_group; /* that a debugger has made for T1, which would have been in none that it sees */
};

/* Must every such call be seen? */
bool ids_need(const struct ids *ids, const struct syscall *syscall);
/* May answer the call. */
void ids_decide(struct ids *ids, const struct call *call);

#endif
