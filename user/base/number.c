// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>

#include "base/number.h"

#define DIGITS "0123456789"
#define BLANKS " \t\r\n"
#define GROUP 3
/* Far past where any count overflows, and far short of where an int does. */
#define MAX_EXPONENT 1000000

static const char empty[] = "is empty; write a number such as 50000, 50k or 1e9";
static const char malformed[] = "is not a number; write one such as 50000, 50k, 1e9 or 0x1000";
static const char negative[] = "is negative; write 0 or more";
static const char fractional[] = "is fractional; write a whole number";
static const char too_large[] = "is too large; the most is 18,446,744,073,709,551,615";
static const char ambiguous_groups[] =
	"is ambiguous; group digits in threes (1,500), and use a point for a fraction (1.5k)";
static const char ambiguous_point[] =
	"is ambiguous, as a point may mark thousands or a fraction; group digits with commas";
static const char ambiguous_unit[] = "has an ambiguous unit; use k, M, G or T (k is 1000)";

/* The number is @digits times ten to the power of (@zeros + @exponent), with nothing rounded. */
struct decimal {
	uint64_t digits;
	long zeros; /* trailing ones, kept out of @digits so that 1.000...0 cannot overflow */
	long exponent;
	bool overflowed;
};

static bool is_blank(const char *text)
{
	return !text[strspn(text, BLANKS)];
}

static bool append_overflows(uint64_t *value, unsigned int base, unsigned int digit)
{
	return __builtin_mul_overflow(*value, base, value) ||
	       __builtin_add_overflow(*value, digit, value);
}

static size_t take_digits(const char **text, struct decimal *number)
{
	size_t count = strspn(*text, DIGITS);

	for (; g_ascii_isdigit(**text); ++*text) {
		if (**text == '0') {
			number->zeros++;
			continue;
		}
		for (; number->zeros; number->zeros--)
			number->overflowed |= append_overflows(&number->digits, 10, 0);
		number->overflowed |= append_overflows(&number->digits, 10, **text - '0');
	}
	return count;
}

/* The last three are the spaces that arrive with a number pasted from a document. */
static bool take_separator(const char **text)
{
	static const char *const separators[] = {
		",", "_", "'", " ", "\u00a0", "\u2009", "\u202f"
	};

	for (size_t i = 0; i < ARRAY_SIZE(separators); i++) {
		size_t length = strlen(separators[i]);

		if (!strncmp(*text, separators[i], length) && g_ascii_isdigit((*text)[length])) {
			*text += length;
			return true;
		}
	}
	return false;
}

static const char *take_whole_part(const char **text, struct decimal *number)
{
	bool leading_zero = **text == '0';
	size_t first_group = take_digits(text, number);

	for (;;) {
		/* An underscore is never a decimal mark, so it may stand anywhere. */
		bool anywhere = **text == '_';

		if (!take_separator(text))
			return NULL;
		if (take_digits(text, number) != GROUP || first_group > GROUP || leading_zero) {
			if (!anywhere)
				return ambiguous_groups;
		}
	}
}

static const char *take_fraction(const char **text, struct decimal *number)
{
	size_t count;

	if (**text != '.')
		return NULL;
	++*text;
	count = take_digits(text, number);
	number->exponent -= (long)count;
	if (!count)
		return malformed;
	if ((**text == '.' || **text == ',') && g_ascii_isdigit((*text)[1]))
		return ambiguous_point;
	return count == GROUP && is_blank(*text) ? ambiguous_point : NULL;
}

static const char *take_scale(const char *text, struct decimal *number)
{
	static const char units[] = "kmgt";
	const char *unit;
	char *end;

	if (is_blank(text))
		return NULL;
	if (g_ascii_tolower(*text) == 'e' && g_ascii_isdigit(text[1 + !!strspn(text + 1, "+-")])) {
		long exponent = strtol(text + 1, &end, 10);

		number->exponent += CLAMP(exponent, -MAX_EXPONENT, MAX_EXPONENT);
		return is_blank(end) ? NULL : malformed;
	}
	text += strspn(text, BLANKS);
	unit = strchr(units, g_ascii_tolower(*text));
	if (unit && is_blank(text + 1)) {
		number->exponent += GROUP * (unit - units + 1);
		return NULL;
	}
	/* B is billions or bytes, and kB and Ki are 1000 or 1024. */
	text += !!unit;
	return is_blank(text + strspn(text, "iIbB")) ? ambiguous_unit : malformed;
}

static const char *evaluate(const struct decimal *number, uint64_t *value)
{
	long power = number->zeros + number->exponent;

	*value = number->digits;
	if (!*value && !number->overflowed)
		return NULL;
	if (power < 0)
		return fractional;
	if (number->overflowed)
		return too_large;
	while (power--) {
		if (append_overflows(value, 10, 0))
			return too_large;
	}
	return NULL;
}

static const char *parse_decimal(const char *text, uint64_t *value)
{
	struct decimal number = { 0 };

	if (!g_ascii_isdigit(*text) && *text != '.')
		return malformed;
	return take_whole_part(&text, &number)	     ?:
		       take_fraction(&text, &number) ?:
		       take_scale(text, &number)     ?:
						       evaluate(&number, value);
}

static const char *parse_hexadecimal(const char *text, uint64_t *value)
{
	*value = 0;
	for (;;) {
		if (!g_ascii_isxdigit(*text))
			return malformed;
		if (append_overflows(value, 16, g_ascii_xdigit_value(*text++)))
			return too_large;
		if (is_blank(text))
			return NULL;
		text += *text == '_';
	}
}

const char *number_parse(const char *text, uint64_t *value)
{
	text += strspn(text, BLANKS);
	if (!*text)
		return empty;
	if (*text == '-')
		return g_ascii_isdigit(text[1]) || text[1] == '.' ? negative : malformed;
	text += *text == '+';
	if (!strncasecmp(text, "0x", 2))
		return parse_hexadecimal(text + 2, value);
	return parse_decimal(text, value);
}

const char *number_parse_thread(const char *text, unsigned int *thread)
{
	uint64_t value;

	text += strspn(text, BLANKS);
	text += g_ascii_tolower(*text) == 't';
	if (number_parse(text, &value) || !value || value > INT_MAX)
		return "is not a thread; they are named T1, T2, ... in order of creation";
	*thread = value;
	return NULL;
}

struct number_text number_format(uint64_t value)
{
	struct number_text grouped = { 0 };
	char digits[sizeof(grouped.text)];
	int count = snprintf(digits, sizeof(digits), "%llu", (unsigned long long)value);
	char *end = grouped.text;

	for (int i = 0; i < count; i++) {
		if (i && (count - i) % GROUP == 0)
			*end++ = ',';
		*end++ = digits[i];
	}
	return grouped;
}

bool number_parse_id(const char *text, int *id)
{
	char *end;
	long value = strtol(text, &end, 10);

	*id = (int)value;
	return end != text && is_blank(end) && value >= 0 && value <= INT_MAX;
}
