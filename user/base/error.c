// SPDX-License-Identifier: GPL-2.0
#include <errno.h>

#include "base/error.h"

bool error_set(GError **error, int code, const char *format, ...)
{
	va_list arguments;

	if (error_is_fatal(*error) || (*error && code == ERROR_DIVERGED))
		return false;
	g_clear_error(error);
	va_start(arguments, format);
	*error = g_error_new_valist(g_quark_from_static_string("ibudget"), code, format, arguments);
	va_end(arguments);
	return false;
}

bool fail_errno(GError **error, const char *action)
{
	return fail(error, "cannot %s: %s; check the limits (ulimit -a) and dmesg", action,
		    strerror(errno));
}
