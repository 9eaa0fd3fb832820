// SPDX-License-Identifier: GPL-2.0
/* For libFuzzer: any bytes are refused with a line number, or print as text that reads back. */
#include <assert.h>
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "format/schedule.h"

static char *reprint(const void *data, size_t size)
{
	FILE *file = fmemopen((void *)data, size, "r");
	struct schedule schedule = schedule_new();
	GError *error = NULL;
	bool is_read = schedule_parse(&schedule, "f", file, &error);
	char *text = NULL;

	fclose(file);
	if (!is_read) {
		const char *problem = error->message;

		assert(!strncmp(problem, "f:", 2) && isdigit(problem[2]) && strchr(problem, ';'));
	} else {
		file = open_memstream(&text, &size);
		schedule_print(&schedule, file);
		fclose(file);
	}
	g_clear_error(&error);
	schedule_free(&schedule);
	return text;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	char *once = size ? reprint(data, size) : NULL;
	char *twice = once ? reprint(once, strlen(once)) : NULL;

	assert(!once || (twice && !strcmp(once, twice)));
	free(twice);
	free(once);
	return 0;
}
