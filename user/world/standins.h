/* SPDX-License-Identifier: GPL-2.0 */
/* What a replay does in the place of a call whose answer it has found. */
#ifndef IBUDGET_WORLD_STANDINS_H
#define IBUDGET_WORLD_STANDINS_H

#include "world/inputs.h"

/* In front of it. */
void standin_decide(struct inputs *inputs, const struct channels *channels,
		    const struct call *call);
/* Behind it, where the stand-in has had @result. Returns whether the thread is due a SIGPIPE. */
bool standin_finish(struct inputs *inputs, const struct call *call, long result);
/* For a recording, behind an autobind: the name that the kernel has picked. The caller frees it. */
char *standin_name_of_socket(const struct call *call);

#endif
