// SPDX-License-Identifier: GPL-2.0
#include <jansson.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "message.h"
#include "text.h"

#define UTF8_MAX_LENGTH 4
#define ESCAPE_SIZE sizeof("\\xff")

char *text_vformat(const char *format, va_list arguments)
{
	char *text;

	return must(vasprintf(&text, format, arguments) < 0 ? NULL : text);
}

char *text_format(const char *format, ...)
{
	va_list arguments;
	char *text;

	va_start(arguments, format);
	text = text_vformat(format, arguments);
	va_end(arguments);
	return text;
}

/* Returns 0 for invalid UTF-8. Jansson is the judge: unlike mbrlen(), it needs no locale. */
static size_t character_length(const char *bytes)
{
	for (size_t length = 1; length <= strnlen(bytes, UTF8_MAX_LENGTH); length++) {
		json_t *character = json_stringn(bytes, length);

		if (character) {
			json_decref(character);
			return length;
		}
	}
	return 0;
}

/* C0, DEL, and C1, which terminals obey too. */
static bool is_control(const char *character)
{
	const unsigned char *bytes = (const unsigned char *)character;

	return bytes[0] < ' ' || bytes[0] == 0x7f || (bytes[0] == 0xc2 && bytes[1] < 0xa0);
}

static char *escape(const char *bytes, bool keep_controls, bool keep_spaces)
{
	char *text = must(calloc(strlen(bytes) + 1, ESCAPE_SIZE));
	char *end = text;

	while (*bytes) {
		size_t length = *bytes & 0x80 ? character_length(bytes) : 1;

		if (length && (keep_controls || !is_control(bytes)) &&
		    (keep_spaces || *bytes != ' ')) {
			end = mempcpy(end, bytes, length);
			bytes += length;
		} else {
			end += snprintf(end, ESCAPE_SIZE, "\\x%02x", (unsigned char)*bytes++);
		}
	}
	return text;
}

char *text_as_utf8(const char *bytes)
{
	return escape(bytes, true, true);
}

char *text_for_terminal(const char *bytes)
{
	return escape(bytes, false, true);
}

char *text_as_word(const char *bytes)
{
	return escape(bytes, false, false);
}
