/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Errors are returned in a GError, whose message is one line: the cause, a semicolon, the next step.
 * A run is given one GError when it is opened. Each of its parts may set that, and the first stands.
 */
#ifndef IBUDGET_BASE_ERROR_H
#define IBUDGET_BASE_ERROR_H

#include "base/util.h"

/* All but the first are exit statuses too. */
enum error_code {
	ERROR_DIVERGED = 1, /* a run cannot go on as it should, but is still worth a report */
	ERROR_FAILED = 125,
	ERROR_CANNOT_RUN = 126,
	ERROR_NOT_FOUND = 127,
	ERROR_SIGNALLED = 128, /* plus the signal that has asked the tool to end */
};

/* These return false. An error that is there stays, unless it is the only one that is not fatal. */
__printf(3, 4) bool error_set(GError **error, int code, const char *format, ...);
#define fail(error, ...) error_set(error, ERROR_FAILED, __VA_ARGS__)
#define diverge(error, ...) error_set(error, ERROR_DIVERGED, __VA_ARGS__)
/* For a call that fails only when the system is in trouble; adds errno's text. */
bool fail_errno(GError **error, const char *action);

static inline bool error_is_fatal(const GError *error)
{
	return error && error->code != ERROR_DIVERGED;
}

#endif
