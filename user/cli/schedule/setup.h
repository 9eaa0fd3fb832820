/* SPDX-License-Identifier: GPL-2.0 */
/* The lines of a schedule that say how its program is started. */
#ifndef IBUDGET_CLI_SETUP_H
#define IBUDGET_CLI_SETUP_H

#include "options.h"
#include "scheduler.h"

/* Gives @schedule the command, the pins and the whole environment that @options would launch. */
void setup_from_options(struct schedule *schedule, const struct options *options);
/* The reverse. What @options has already comes first. */
void setup_to_options(const struct schedule *schedule, const char *path, struct options *options);

/* These two are for a program in front of its first instruction. */
void setup_add_machine(struct schedule *schedule, struct scheduler *s);
/* Sets the scheduler's problem if this is not the program that was recorded. */
void setup_check_program(struct scheduler *s, const char *path);

#endif
