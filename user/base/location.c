// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>

#include "base/location.h"
#include "base/number.h"

#define FORMS "write symbol, symbol+0x1c, file.c:41 or 0x401000"

static const char *take_name(struct location *location, const char *start, const char *end)
{
	while (end > start && isspace((unsigned char)end[-1]))
		end--;
	if (end == start)
		return "names no symbol or file; " FORMS;
	location->name = g_strndup(start, end - start);
	return NULL;
}

/* Compilers write file.c:41:7. Returns the colon in front of the line. */
static const char *skip_column(const char *text, const char *colon)
{
	const char *digits = colon;

	while (digits > text && isdigit((unsigned char)digits[-1]))
		digits--;
	return digits > text && digits < colon && digits[-1] == ':' ? digits - 1 : colon;
}

static const char *take_line(struct location *location, const char *text, const char *last_colon)
{
	const char *colon = skip_column(text, last_colon);
	g_autofree char *line = g_strndup(colon + 1, strcspn(colon + 1, ":"));
	bool is_number = !number_parse(line, &location->number);

	location->kind = LOCATION_LINE;
	if (!is_number || !location->number || location->number > INT_MAX)
		return "has no line number after the colon; " FORMS;
	return take_name(location, text, colon);
}

const char *location_parse(const char *text, struct location *location)
{
	const char *colon = strrchr(text, ':');
	const char *plus = strrchr(text, '+');

	*location = (struct location){ .kind = LOCATION_SYMBOL, .text = text };
	text += strspn(text, " \t\n\v\f\r");
	/* gdb's way of saying "exactly here", which is the only way that we have. */
	text += *text == '*';
	if (colon && (colon == text || colon[-1] != ':'))
		return take_line(location, text, colon);
	if (isdigit((unsigned char)*text)) {
		location->kind = LOCATION_ADDRESS;
		if (strncasecmp(text, "0x", 2) || number_parse(text, &location->number) ||
		    !location->number)
			return "is not an address; " FORMS;
		return NULL;
	}
	if (plus && number_parse(plus + 1, &location->number))
		return "has no offset after the plus; " FORMS;
	return take_name(location, text, plus ?: strchr(text, '\0'));
}
