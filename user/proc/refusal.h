/* SPDX-License-Identifier: GPL-2.0 */
/* The module's refusals in words. Each takes the negative errno, sets @error and returns false. */
#ifndef IBUDGET_PROC_REFUSAL_H
#define IBUDGET_PROC_REFUSAL_H

#include "base/util.h"

#define MODULE_REMEDY                                                                              \
	"load it (sudo modprobe ibudget), or use the guest: tests/vm/run -- ibudget ..."

bool fail_to_open_device(GError **error, int refusal);
bool fail_refused(GError **error, int refusal);
bool fail_to_attach(GError **error, int refusal, pid_t tid);

#endif
