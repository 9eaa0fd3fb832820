/* SPDX-License-Identifier: GPL-2.0 */
/* What the kernel puts on a new program's stack, and would differ from run to run. */
#ifndef IBUDGET_TARGET_STARTUP_H
#define IBUDGET_TARGET_STARTUP_H

#include "base/generator.h"
#include "proc/tree.h"

/* Hides the vDSO, and may fix AT_RANDOM. The bytes come from @generator, unless that is NULL. */
void startup_pin(const struct thread *thread, bool pins_random, struct generator *generator);

#endif
