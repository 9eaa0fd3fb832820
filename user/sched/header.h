/* SPDX-License-Identifier: GPL-2.0 */
/* The lines of a schedule that say how its program is started, and on what. */
#ifndef IBUDGET_SCHED_HEADER_H
#define IBUDGET_SCHED_HEADER_H

#include "format/schedule.h"
#include "target/target.h"

/* A new schedule with the command, the pins and the whole environment that @spec would launch. */
struct schedule header_from_spec(const struct target_spec *spec);
/* The reverse. What @spec has already comes first. */
bool header_to_spec(const struct schedule *schedule, const char *path, struct target_spec *spec,
		    GError **error);

/* These two are for a program in front of its first instruction. */
void header_add_machine(struct schedule *schedule, struct target *target);
/*
 * Sets the run's error if this is not the program that was recorded. If the schedule says what it was
 * recorded on, returns the likely cause of a divergence, which the caller frees.
 */
char *header_check(const struct schedule *schedule, const char *path, struct target *target);

#endif
