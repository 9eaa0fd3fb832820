/* SPDX-License-Identifier: GPL-2.0 */
/* The commands. Each has a row in main.c. */
#ifndef IBUDGET_CLI_CMD_COMMANDS_H
#define IBUDGET_CLI_CMD_COMMANDS_H

#include "cli/options.h"

extern const struct command after_command;
extern const struct command stat_command;
extern const struct command trace_command;
extern const struct command mix_command;
extern const struct command list_command;
extern const struct command monitor_command;
extern const struct command doctor_command;
extern const struct command record_command;
extern const struct command replay_command;
extern const struct command explore_command;
extern const struct command check_command;
extern const struct command races_command;
extern const struct command gdb_script_command;

#endif
