// SPDX-License-Identifier: GPL-2.0
/* ibudget doctor: can this machine stop a thread exactly, and if not, what would help? */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

#include "command.h"
#include "device.h"

static int run(int argc, char **argv)
{
	struct ibudget_info info = IBUDGET_INFO_INIT;
	struct options options;
	int error;

	options_parse(&doctor_command, argc, argv, &options, NULL);
	error = ibudget_get_info(device_open(), &info);
	if (error || !(info.flags & IBUDGET_I_COUNTER))
		device_fail(error ?: -ENODEV);
	puts("the module is loaded and has an instruction counter");
	return EXIT_SUCCESS;
}

const struct command doctor_command = {
	.name = "doctor",
	.usage = "doctor [--json] [-o FILE]",
	.summary = "Check the module and the counter.",
	.examples = "  ibudget doctor\n",
	.options = (const struct option_spec[]){ { 0 } },
	.run = run,
};
