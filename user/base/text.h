/* SPDX-License-Identifier: GPL-2.0 */
/* Making strings. Every result is allocated, and is the caller's to free. */
#ifndef IBUDGET_BASE_TEXT_H
#define IBUDGET_BASE_TEXT_H

#include "base/util.h"

#define PLURAL(count) ((count) == 1 ? "" : "s")

char *text_as_hex(const void *bytes, size_t size);
/* Bytes that are not UTF-8 become \xNN. */
char *text_as_utf8(const char *bytes);
/* So do control characters. */
char *text_for_terminal(const char *bytes);
/* And spaces, for a field of a line that others will split. */
char *text_as_word(const char *bytes);

#endif
