// SPDX-License-Identifier: GPL-2.0
/* Reads each schedule that is named, and prints it or its error, followed by a NUL. */
#include <stdlib.h>

#include "format/schedule.h"

int main(int argc, char **argv)
{
	for (int i = 1; i < argc; i++) {
		struct schedule schedule = schedule_new();
		GError *error = NULL;

		if (schedule_load(&schedule, argv[i], &error))
			schedule_print(&schedule, stdout);
		else
			fputs(error->message, stdout);
		putchar('\0');
		g_clear_error(&error);
		schedule_free(&schedule);
	}
	return 0;
}
