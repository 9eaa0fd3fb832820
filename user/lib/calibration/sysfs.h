/* SPDX-License-Identifier: LGPL-2.1 */
#ifndef IBUDGET_LIB_CALIBRATION_SYSFS_H
#define IBUDGET_LIB_CALIBRATION_SYSFS_H

#define SYSFS_LINE_SIZE 1024

struct sysfs_line {
	char line[SYSFS_LINE_SIZE];
};

/* The first line of a file of /proc or /sys, or "". */
struct sysfs_line sysfs_read(const char *path);

/* It lasts to the end of the expression. */
#define sysfs(path) (sysfs_read(path).line)

#endif
