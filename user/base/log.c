// SPDX-License-Identifier: GPL-2.0
#include "base/log.h"

static void drop(const char *domain __always_unused, GLogLevelFlags level __always_unused,
		 const char *text __always_unused, void *context __always_unused)
{
}

void log_mute(void)
{
	g_log_set_handler(NULL, (GLogLevelFlags)(LOG_INFO | LOG_PROGRESS), drop, NULL);
}
