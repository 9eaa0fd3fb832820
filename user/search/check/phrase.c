// SPDX-License-Identifier: GPL-2.0
#include <regex.h>

#include "search/check/phrase.h"

#define NAME "([A-Za-z_]\\w*)"
#define LAYOUT " {}"

/* Each pattern is a literal, and is compiled once. */
static const regex_t *compiled(const char *pattern, int flags)
{
	static GHashTable *known;
	regex_t *regex;

	known = known ?: g_hash_table_new(NULL, NULL);
	regex = g_hash_table_lookup(known, pattern);
	if (regex)
		return regex;
	regex = g_new(regex_t, 1);
	must(regcomp(regex, pattern, REG_EXTENDED | flags) ? NULL : regex);
	g_hash_table_insert(known, (char *)pattern, regex);
	return regex;
}

static bool matches(const char *pattern, const char *text)
{
	return !regexec(compiled(pattern, REG_ICASE | REG_NOSUB), text, 0, NULL, 0);
}

static const char *skip_gap(const char *at)
{
	for (;;) {
		const char *end = g_str_has_prefix(at, "/*") ? strstr(at + 2, "*/") : NULL;

		if (end)
			at = end + 2;
		else if (g_str_has_prefix(at, "//") || g_str_has_prefix(at, "/*"))
			return strchr(at, '\0');
		else if (g_ascii_isspace(*at))
			at++;
		else
			return at;
	}
}

char *phrase_tidy(const char *line)
{
	GString *text = g_string_new(NULL);
	bool is_quoted = false;

	for (const char *at = line; *at;) {
		const char *next = is_quoted ? at : skip_gap(at);

		is_quoted ^= *at == '"' && (at == line || !strchr("\\'", at[-1]));
		g_string_append_c(text, next > at ? ' ' : *at);
		at = MAX(next, at + 1);
	}
	return g_strstrip(g_string_free(text, false));
}

bool phrase_is(const char *text, const char *other)
{
	if (!text[strspn(text, LAYOUT)])
		return false;
	for (;; text++, other++) {
		text += strspn(text, LAYOUT);
		other += strspn(other, LAYOUT);
		if (*text != *other || !*text)
			return *text == *other;
	}
}

static bool is_in_name(char letter)
{
	return g_ascii_isalnum(letter) || letter == '_';
}

bool phrase_has_name(const char *text, const char *name)
{
	for (const char *at = text; *name && (at = strstr(at, name)); at++) {
		if ((at == text || !is_in_name(at[-1])) && !is_in_name(at[strlen(name)]))
			return true;
	}
	return false;
}

bool phrase_synchronises(const char *text)
{
	return matches("^[{} ]+$|::(lock_guard|\\w+_lock|j?thread)\\b", text) ||
	       matches("\\b(pthread|sem|mtx|cnd|thrd)_\\w+ ?\\(", text) ||
	       matches("(\\b|_)((un|try|rd|wr)?lock|wait|notify|join)(_\\w+)? ?\\(", text) ||
	       matches("(\\b|_)(yield|(u|nano)?sleep|pause|sigsuspend)(_\\w+)? ?\\(", text);
}

bool phrase_gives_up(const char *text)
{
	return matches("abort|assert|exit|err|throw|fail|fatal|panic|\\bdie\\b|unreachable", text);
}

bool phrase_may_store(const char *text)
{
	return matches("atomic|__sync|fetch|store|exchange|\\+\\+|--|[^=!<>]=[^=]", text);
}

/* Counts the names that @pattern finds in @text. Clears @has_all if @other lacks one. */
static int compare_names(const char *pattern, const char *text, const char *other, bool *has_all)
{
	static const char *const keywords[] = { "if",	  "for",    "while", "switch",
						"return", "sizeof", NULL };
	regmatch_t match[2];
	int count = 0;

	for (; !regexec(compiled(pattern, 0), text, 2, match, 0); text += match[1].rm_eo) {
		g_autofree char *name =
			g_strndup(text + match[1].rm_so, match[1].rm_eo - match[1].rm_so);
		g_autofree char *reentrant = g_strconcat(name, "_r", NULL);

		if (g_strv_contains(keywords, name))
			continue;
		count++;
		*has_all &= phrase_has_name(other, name) || phrase_has_name(other, reentrant);
	}
	return count;
}

bool phrase_shares_data(const char *text, const char *variable, const char *other)
{
	bool has_variable = phrase_has_name(text, variable);
	bool has_all = !has_variable || phrase_has_name(other, variable);
	int members = compare_names("-> ?" NAME, text, other, &has_all) +
		      compare_names("\\." NAME, text, other, &has_all) +
		      compare_names(NAME "(\\.|->)[A-Za-z_]", text, other, &has_all);

	return (members || has_variable || compare_names(NAME " ?\\[", text, other, &has_all) ||
		compare_names("\\*" NAME, text, other, &has_all) ||
		compare_names(NAME " ?\\(", text, other, &has_all)) &&
	       has_all;
}
