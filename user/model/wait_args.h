/* SPDX-License-Identifier: GPL-2.0 */
/* What the arguments of a blocked thread's call name. */
#ifndef IBUDGET_MODEL_WAIT_ARGS_H
#define IBUDGET_MODEL_WAIT_ARGS_H

#include "proc/tree.h"

/* For WAIT_POLL, WAIT_SELECT and WAIT_EPOLL: its descriptors, as ints. Some may be missing. */
GArray *wait_descriptors(const struct thread *thread, bool *is_partial);
/* For WAIT_OPEN: fills in @path, and returns as descriptor_type_at() does. */
mode_t wait_opened_file(const struct thread *thread, char path[PATH_MAX]);
/* "a file lock on /tmp/lock": what it waits for, unless that is a futex. The caller frees it. */
char *wait_name_object(const struct thread *thread, bool has_timeout);

#endif
