// SPDX-License-Identifier: GPL-2.0
/* Reads each schedule that is named, and prints it or its error, followed by a NUL. */
#include <stdlib.h>

#include "schedule/schedule.h"

int main(int argc, char **argv)
{
	for (int i = 1; i < argc; i++) {
		struct schedule schedule = { 0 };
		char *problem = schedule_load(&schedule, argv[i]);

		if (problem)
			fputs(problem, stdout);
		else
			schedule_print(&schedule, stdout);
		putchar('\0');
		free(problem);
		schedule_free(&schedule);
	}
	return 0;
}
