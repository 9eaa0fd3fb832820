// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <inttypes.h>

#include "budget/stop_position.h"

struct stop_position stop_position_of(const struct ibudget_event *stop, bool has_fixed_addresses,
				      const char *from)
{
	struct stop_position position = { .thread = stop->thread,
					  .count = stop->instructions,
					  .from = from };

	if (stop->branch_pc && !(stop->flags & IBUDGET_E_BRANCHES_INEXACT)) {
		position.is_by_branches = true;
		position.count = stop->branches;
		position.pc = stop->branch_pc;
		position.beyond = stop->since_branch;
	} else if (!(stop->flags & IBUDGET_E_INEXACT)) {
		position.pc = stop->pc;
	}
	if (!has_fixed_addresses)
		position.pc = 0;
	return position;
}

char *stop_position_format(const struct stop_position *position)
{
	GString *text = g_string_new(NULL);

	g_string_printf(text, "T%u:%c%" PRIu64, position->thread,
			position->is_by_branches ? 'b' : 'i', position->count);
	if (position->is_by_branches)
		g_string_append_printf(text, "+%" PRIu64, position->beyond);
	if (position->pc)
		g_string_append_printf(text, ":0x%" PRIx64, position->pc);
	if (position->from)
		g_string_append_printf(text, "@%s", position->from);
	return g_string_free(text, false);
}

/* Moves @text past @prefix and a number, if those come next. */
static bool take(const char **text, const char *prefix, unsigned int base, uint64_t *value)
{
	const char *digits = *text + strlen(prefix);
	char *end;

	if (!g_str_has_prefix(*text, prefix) || (unsigned int)g_ascii_xdigit_value(*digits) >= base)
		return false;
	errno = 0;
	*value = g_ascii_strtoull(digits, &end, base);
	if (errno || *value > INT64_MAX)
		return false;
	*text = end;
	return true;
}

const char *stop_position_parse(const char *text, struct stop_position *position)
{
	uint64_t thread = 0;
	bool is_whole;

	*position = (struct stop_position){ .text = text };
	is_whole = take(&text, "T", 10, &thread) && thread && thread <= INT_MAX;
	position->thread = thread;
	position->is_by_branches = take(&text, ":b", 10, &position->count);
	if (position->is_by_branches)
		is_whole &= take(&text, "+", 10, &position->beyond) && position->count;
	else
		is_whole &= take(&text, ":i", 10, &position->count);
	take(&text, ":0x", 16, &position->pc);
	if (*text == '@' && text[1])
		position->from = text + 1;
	if (is_whole && (!*text || position->from))
		return NULL;
	return "is not a position; copy one from ibudget --after N --json, such as T1:b9120+3:0x401020";
}
