/* SPDX-License-Identifier: GPL-2.0 */
/* What the arguments of a blocked thread's call name. */
#ifndef IBUDGET_MODEL_WAIT_ARGS_H
#define IBUDGET_MODEL_WAIT_ARGS_H

#include "world/channels.h"

/* "a file lock on /tmp/lock": what it waits for, unless that is a futex. The caller frees it. */
char *wait_name_object(const struct channels *channels, const struct thread *thread,
		       bool has_timeout);

#endif
