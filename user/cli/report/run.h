/* SPDX-License-Identifier: GPL-2.0 */
/* What record and replay share: opening the player, and the report of the run's end. */
#ifndef IBUDGET_CLI_REPORT_RUN_H
#define IBUDGET_CLI_REPORT_RUN_H

#include "cli/options.h"
#include "sched/player.h"

/* Opens the report too. Ends the tool if it fails. */
void run_open(struct player *player, const struct options *options, GError **error);
/* Kills its program, forgets its error, and leaves it as that did. */
void run_open_again(struct player *player, const struct options *options);
/*
 * Reports how the run ended, closes the player, and returns the exit status. That is 0, unless the run
 * has diverged or --strict is not met, for one that @is_checked.
 */
int run_finish(struct player *player, const struct options *options, const char *verb,
	       bool is_checked);

#endif
