/* SPDX-License-Identifier: GPL-2.0 */
/* Making strings. Every result is allocated, and is the caller's to free. */
#ifndef IBUDGET_CLI_TEXT_H
#define IBUDGET_CLI_TEXT_H

#include <stdarg.h>

#include "util.h"

#define PLURAL(count) ((count) == 1 ? "" : "s")

__printf(1, 2) char *text_format(const char *format, ...);
__printf(1, 0) char *text_vformat(const char *format, va_list arguments);
/* Bytes that are not UTF-8 become \xNN. */
char *text_as_utf8(const char *bytes);
/* So do control characters. */
char *text_for_terminal(const char *bytes);
/* And spaces, for a field of a line that others will split. */
char *text_as_word(const char *bytes);

#endif
