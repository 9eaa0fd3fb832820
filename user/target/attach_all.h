/* SPDX-License-Identifier: GPL-2.0 */
/* Bringing the other threads of a running process into a run. */
#ifndef IBUDGET_TARGET_ATTACH_ALL_H
#define IBUDGET_TARGET_ATTACH_ALL_H

#include "target/target.h"

/*
 * Attaches to those threads of @tid's process that the run does not have, and holds them.
 * One that sleeps is held only when it wakes.
 */
bool target_attach_all(struct target *target, pid_t tid);

#endif
