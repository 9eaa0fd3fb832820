// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>

#include "format/state.h"

static bool parse_cell(const char *text, struct state *state)
{
	g_auto(GStrv) parts = g_strsplit(text, ":", 2);
	guint64 address, size;

	if (state->nr_cells == MAX_STATE_CELLS || g_ascii_strncasecmp(text, "0x", 2) || !parts[1] ||
	    !g_ascii_string_to_unsigned(parts[0] + 2, 16, 0, UINT64_MAX, &address, NULL) ||
	    !g_ascii_string_to_unsigned(parts[1], 10, 1, sizeof(uint64_t), &size, NULL))
		return false;
	state->cells[state->nr_cells++] = (struct cell){ address, size };
	return true;
}

static bool parse_witness(const char *text, struct state *state)
{
	g_auto(GStrv) parts = g_strsplit(text, "=", 2);
	guint64 value;

	if (g_strv_length(parts) != 2 ||
	    !g_ascii_string_to_unsigned(parts[1], 16, 0, UINT16_MAX, &value, NULL))
		return false;
	state->value = value;
	if (!g_ascii_isalpha(*text))
		return parse_cell(parts[0], state);
	return g_strlcpy(state->name, parts[0], sizeof(state->name)) < sizeof(state->name);
}

const char *state_parse(const char *text, struct state *state)
{
	g_auto(GStrv) items = g_strsplit(text, ",", MAX_STATE_CELLS + 2);
	bool is_sound;

	*state = (struct state){ 0 };
	is_sound = parse_witness(items[0] ?: "", state);
	for (size_t i = 1; is_sound && items[i]; i++)
		is_sound = parse_cell(items[i], state);
	return is_sound ? NULL : "is not the state of a loop; restore the recorded line";
}

char *state_print(const struct state *state)
{
	GString *text = g_string_new(state->name);

	if (text->len)
		g_string_append_printf(text, "=%x", state->value);
	for (const struct cell *cell = state->cells; cell < state->cells + state->nr_cells;
	     cell++) {
		bool is_witness = !text->len;

		g_string_append_printf(text, "%s0x%" PRIx64 ":%u", is_witness ? "" : ",",
				       cell->address, cell->size);
		if (is_witness)
			g_string_append_printf(text, "=%x", state->value);
	}
	return g_string_free(text, false);
}
