/* SPDX-License-Identifier: GPL-2.0 */
/* News for the user while the work goes on. It goes through GLib's log to the command line. */
#ifndef IBUDGET_BASE_LOG_H
#define IBUDGET_BASE_LOG_H

#include "base/util.h"

enum {
	/* Not GLib's own warning, which G_DEBUG can make fatal. */
	LOG_WARNING = G_LOG_LEVEL_MESSAGE,
	LOG_INFO = G_LOG_LEVEL_INFO,
	LOG_PROGRESS = G_LOG_LEVEL_DEBUG, /* lasts until the next line */
	/* Brackets work that heeds no signal for seconds: "1" begins it, and "" ends it. It nests. */
	LOG_BUSY = 1 << G_LOG_LEVEL_USER_SHIFT,
};

#define log_at(level, ...) g_log(NULL, (GLogLevelFlags)(level), __VA_ARGS__)
#define log_warn(...) log_at(LOG_WARNING, __VA_ARGS__)
#define log_info(...) log_at(LOG_INFO, __VA_ARGS__)
#define log_progress(...) log_at(LOG_PROGRESS, __VA_ARGS__)
#define log_progress_clear() log_progress("%s", "")
#define log_busy(begins) log_at(LOG_BUSY, "%s", (begins) ? "1" : "")

/* From here on this process drops information and progress. */
void log_mute(void);

#endif
