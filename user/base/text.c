// SPDX-License-Identifier: GPL-2.0
#include <sodium.h>

#include "base/text.h"

/* C0, DEL, and C1, which terminals obey too. g_unichar_iscntrl() would bring Unicode's tables. */
static bool is_control(gunichar character)
{
	return character < ' ' || (character >= 0x7f && character < 0xa0);
}

static char *escape(const char *bytes, bool keep_controls, bool keep_spaces)
{
	GString *text = g_string_new(NULL);

	while (*bytes) {
		gunichar character = g_utf8_get_char_validated(bytes, -1);

		if ((int32_t)character > 0 && (keep_controls || !is_control(character)) &&
		    (keep_spaces || character != ' ')) {
			g_string_append_unichar(text, character);
			bytes = g_utf8_next_char(bytes);
		} else {
			g_string_append_printf(text, "\\x%02x", (unsigned char)*bytes++);
		}
	}
	return g_string_free(text, false);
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

char *text_as_hex(const void *bytes, size_t size)
{
	char *text = g_malloc(2 * size + 1);

	sodium_bin2hex(text, 2 * size + 1, bytes, size);
	return text;
}
