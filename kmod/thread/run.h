/* SPDX-License-Identifier: GPL-2.0 */
/* What a thread under control does when it is kicked: it plans, and carries the plan out. */
#ifndef IBUDGET_RUN_H
#define IBUDGET_RUN_H

#include <linux/types.h>

void ibudget_run(struct callback_head *work);

#endif
