/* SPDX-License-Identifier: GPL-2.0 */
#ifndef IBUDGET_CLI_SETTING_H
#define IBUDGET_CLI_SETTING_H

/* The first line of a file of /proc or /sys, or "". It lasts until the next call. */
const char *setting(const char *path);

#endif
