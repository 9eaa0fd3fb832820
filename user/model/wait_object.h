/* SPDX-License-Identifier: GPL-2.0 */
/* Words for what a call waits for, other than a futex. */
#ifndef IBUDGET_MODEL_WAIT_OBJECT_H
#define IBUDGET_MODEL_WAIT_OBJECT_H

#include "proc/tree.h"

/* "a file lock on /tmp/lock", for a blocked thread. The caller frees it. */
char *wait_name_object(const struct thread *thread, bool has_timeout);

#endif
