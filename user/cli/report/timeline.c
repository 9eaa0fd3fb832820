// SPDX-License-Identifier: GPL-2.0
#include "base/json.h"
#include "cli/report/report.h"
#include "cli/report/timeline.h"
#include "symbols/demangle.h"

#define MAX_ROWS 40
#define MAX_COLUMNS 16
#define NARROW_FROM 5 /* columns; then a cell may reach into those to its right */
#define NARROW_WIDTH 6

static char *cell_of(const json_t *turn)
{
	const char *end = json_text_in(turn, "end"), *file = json_text_in(turn, "file");

	if (file)
		return g_strdup_printf("%s %s:%lld", end, basename(file),
				       json_integer_value(json_object_get(turn, "line")));
	return g_strdup(end);
}

static size_t column_of(const char **names, size_t *count, const char *name)
{
	size_t column = 0;

	while (column < *count && strcmp(names[column], name) != 0)
		column++;
	if (column == *count && *count < MAX_COLUMNS)
		names[(*count)++] = name;
	return column;
}

static int by_number(const void *a, const void *b)
{
	return strverscmp(*(const char *const *)a, *(const char *const *)b);
}

/* Cell @column has @text, and each other one its name, or with no @names a bar. */
static void report_row(const char **names, size_t count, int width, size_t column, const char *text)
{
	g_autoptr(GString) row = g_string_new("  ");

	for (size_t i = 0; i < count; i++) {
		int gap = 2 + (int)i * width - (int)row->len;

		if (gap >= !!i)
			g_string_append_printf(row, "%*s%s", gap, "",
					       names	   ? names[i] :
					       i == column ? text :
							     "|");
	}
	report_plain("%s", row->str);
}

static void draw(const json_t *turns)
{
	size_t rows = MIN(json_array_size(turns), MAX_ROWS), count = 0;
	const char *names[MAX_COLUMNS];
	char *cells[MAX_ROWS];
	int width = 0;

	for (size_t i = 0; i < rows; i++) {
		if (column_of(names, &count, json_text_in(json_array_get(turns, i), "thread")) ==
		    MAX_COLUMNS) {
			rows = i;
			break;
		}
		cells[i] = cell_of(json_array_get(turns, i));
		width = MAX(width, (int)strlen(cells[i]) + 2);
	}
	width = count >= NARROW_FROM ? NARROW_WIDTH : width;
	qsort(names, count, sizeof(*names), by_number);
	report_row(names, count, width, 0, NULL);
	for (size_t i = 0; i < rows; i++) {
		report_row(
			NULL, count, width,
			column_of(names, &count, json_text_in(json_array_get(turns, i), "thread")),
			cells[i]);
		g_free(cells[i]);
	}
	if (rows < json_array_size(turns))
		report_plain("  and so on: the schedule has every turn");
}

static void report_preemption(const json_t *turn)
{
	g_autofree char *place = demangle(json_text_in(turn, "place") ?: "its exit");
	g_autofree char *variable = demangle(json_text_in(turn, "variable") ?: "");

	report_plain("  %s preempted at %s%s%s", json_text_in(turn, "thread"), place,
		     *variable ? ", about to use " : "", variable);
}

void timeline_report(const json_t *turns, const json_t *waits)
{
	const json_t *item;
	size_t i;

	json_array_foreach(turns, i, item) {
		if (!strcmp(json_text_in(item, "end"), "preempted"))
			report_preemption(item);
	}
	report_waits(waits, "");
	if (json_array_size(turns) < 2)
		return;
	report_plain("%s", "");
	draw(turns);
	report_plain("%s", "");
}
