// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>
#include <string.h>

#include "setting.h"

const char *setting(const char *path)
{
	static char line[4096];
	FILE *file = fopen(path, "re");

	if (!file)
		return "";
	if (!fgets(line, sizeof(line), file))
		line[0] = '\0';
	fclose(file);
	line[strcspn(line, "\n")] = '\0';
	return line;
}
