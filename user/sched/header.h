/* SPDX-License-Identifier: GPL-2.0 */
/* The lines of a schedule that say how its program is started, and on what. */
#ifndef IBUDGET_SCHED_HEADER_H
#define IBUDGET_SCHED_HEADER_H

#include "format/schedule.h"
#include "target/target.h"

/* A new schedule with the command, the pins and the whole environment that @spec would launch. */
struct schedule header_from_spec(const struct target_spec *spec);
/* Takes the values that the user has not put on the command line out of that environment. */
void header_withhold(struct schedule *schedule, const struct target_spec *spec);
/*
 * The reverse of both, which opens the inputs of a schedule from @path. What @spec has already comes
 * first. It lasts as long as the schedule.
 */
bool header_to_spec(struct schedule *schedule, const char *path, struct target_spec *spec,
		    GError **error);

/* These two are for a program in front of its first instruction. */
void header_add_machine(struct schedule *schedule, struct target *target);
/*
 * Sets the run's error if this is not the program that was recorded. Returns how the machine differs
 * from the one that it was recorded on, or NULL. The caller frees it.
 */
char *header_check(const struct schedule *schedule, const char *path, struct target *target);

#endif
