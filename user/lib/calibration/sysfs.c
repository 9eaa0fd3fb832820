// SPDX-License-Identifier: LGPL-2.1
#include <stdio.h>
#include <string.h>

#include "lib/calibration/sysfs.h"

struct sysfs_line sysfs_read(const char *path)
{
	struct sysfs_line first = { "" };
	FILE *file = fopen(path, "re");

	if (!file)
		return first;
	if (!fgets(first.line, sizeof(first.line), file))
		first.line[0] = '\0';
	fclose(file);
	first.line[strcspn(first.line, "\n")] = '\0';
	return first;
}
