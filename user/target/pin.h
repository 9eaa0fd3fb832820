/* SPDX-License-Identifier: GPL-2.0 */
/* Taking the randomness out of a program's start, so that its counts repeat. */
#ifndef IBUDGET_TARGET_PIN_H
#define IBUDGET_TARGET_PIN_H

#include "base/generator.h"
#include "proc/tree.h"

/*
 * Fixes AT_RANDOM and hides the vDSO, for a thread that is held in front of its program's first
 * instruction. The bytes come from @generator, unless that is NULL.
 */
void pin_startup_data(const struct thread *thread, struct generator *generator);

#endif
