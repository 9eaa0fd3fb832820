// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>

#include "format/words.h"

#define NO_BREAK_SPACE "\xc2\xa0"
#define PLAIN_PUNCTUATION "%+,-./:=@_"
#define CURLY_QUOTE                                                                                \
	"a curly quote quotes nothing; type a straight \" or ' in its place, or put it between straight ones to keep it"

/* Each letter that follows a backslash, and the byte that it stands for. */
static const char escape_letters[] = "nrt\\\"";
static const char escaped_bytes[] = "\n\r\t\\\"";

struct cursor {
	char *from;
	char *to;
};

/* Text that is pasted from a web page is indented with no-break spaces. */
static size_t blank_length(const char *text)
{
	if (!strncmp(text, NO_BREAK_SPACE, strlen(NO_BREAK_SPACE)))
		return strlen(NO_BREAK_SPACE);
	return !!isspace((unsigned char)*text);
}

/* What word processors and web pages make of ' and ". A recording writes these as escapes. */
static bool is_curly_quote(const char *text)
{
	static const char *const quotes[] = { "\u2018", "\u2019", "\u201a", "\u201c",
					      "\u201d", "\u201e", "\u00ab", "\u00bb" };

	for (size_t i = 0; !isascii(*text) && i < ARRAY_SIZE(quotes); i++) {
		if (!strncmp(text, quotes[i], strlen(quotes[i])))
			return true;
	}
	return false;
}

static const char *take_escape(struct cursor *c)
{
	const char *letter = *c->from ? strchr(escape_letters, *c->from) : NULL;
	char digits[3] = { 0 };

	if (letter) {
		c->from++;
		*c->to++ = escaped_bytes[letter - escape_letters];
		return NULL;
	}
	if (*c->from != 'x' || !isxdigit((unsigned char)c->from[1]) ||
	    !isxdigit((unsigned char)c->from[2]))
		return "unknown escape; write \\\\, \\\", \\n, \\r, \\t or \\x1b, or use single quotes";
	memcpy(digits, c->from + 1, 2);
	c->from += sizeof(digits);
	*c->to = (char)strtoul(digits, NULL, 16);
	return *c->to++ ? NULL : "no word can hold \\x00; remove it";
}

static const char *take_quoted(struct cursor *c, char quote)
{
	const char *problem = NULL;
	bool has_curly_quote = false;

	while (!problem && *c->from != quote) {
		char byte;

		has_curly_quote |= is_curly_quote(c->from);
		byte = *c->from++;
		if (!byte && has_curly_quote)
			return CURLY_QUOTE;
		if (!byte)
			return "a quote is not closed; close it on this line, and write a newline as \"\\n\"";
		if (byte == '\\' && quote == '"')
			problem = take_escape(c);
		else
			*c->to++ = byte;
	}
	c->from++;
	return problem;
}

static const char *take_word(struct cursor *c)
{
	const char *problem = NULL;

	while (!problem && *c->from && !blank_length(c->from)) {
		char byte = *c->from++;

		if (is_curly_quote(c->from - 1))
			problem = CURLY_QUOTE;
		else if (byte == '"' || byte == '\'')
			problem = take_quoted(c, byte);
		else if (byte != '\\')
			*c->to++ = byte;
		else if (*c->from)
			*c->to++ = *c->from++;
		else
			problem = "the line ends with a backslash; join it with the next";
	}
	if (problem)
		return problem;
	c->from += blank_length(c->from);
	*c->to++ = '\0';
	return NULL;
}

const char *words_split(GPtrArray *words, char *line)
{
	struct cursor c = { line, line };

	for (g_ptr_array_set_size(words, 0);;) {
		const char *problem;

		while (blank_length(c.from))
			c.from += blank_length(c.from);
		if (!*c.from || *c.from == '#') {
			g_ptr_array_add(words, NULL);
			return NULL;
		}
		g_ptr_array_add(words, c.to);
		problem = take_word(&c);
		if (problem)
			return problem;
	}
}

static bool is_plain(const char *word)
{
	for (const char *at = word; *at; at++) {
		if (!isalnum((unsigned char)*at) && !strchr(PLAIN_PUNCTUATION, *at))
			return false;
	}
	return *word;
}

void words_print(const char *word, FILE *file)
{
	fputc(' ', file);
	if (is_plain(word)) {
		fputs(word, file);
		return;
	}
	fputc('"', file);
	for (; *word; word++) {
		const char *escaped = strchr(escaped_bytes, *word);

		if (escaped)
			fprintf(file, "\\%c", escape_letters[escaped - escaped_bytes]);
		else if (isprint((unsigned char)*word))
			fputc(*word, file);
		else
			fprintf(file, "\\x%02x", (unsigned char)*word);
	}
	fputc('"', file);
}

char *words_join(char *const *list)
{
	size_t size = 0;
	char *text = NULL;
	FILE *file = must(open_memstream(&text, &size));

	for (; *list; list++)
		words_print(*list, file);
	fclose(file);
	return memmove(must(text), text + !!size, size);
}
