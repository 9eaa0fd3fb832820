// SPDX-License-Identifier: GPL-2.0
#include "base/json.h"
#include "base/number.h"
#include "base/text.h"
#include "cli/report/report.h"
#include "cli/report/timeline.h"

#define MAX_ROWS 12 /* with those that stand for turns which are left out */
#define SCREEN_WIDTH 98
#define LEAST_WIDTH 6 /* of a column; a cell may reach into those to its right */

struct picture {
	const json_t *turns;
	size_t total;
	size_t shown[MAX_ROWS + 1]; /* indexes in @turns, in order */
	size_t nr_shown;
	const char *threads[MAX_ROWS];
	size_t nr_threads;
	int width;
};

static const json_t *shown_turn(const struct picture *p, size_t row)
{
	return json_array_get(p->turns, p->shown[row]);
}

static size_t number_of(const json_t *turn)
{
	return json_integer_value(json_object_get(turn, "number"));
}

static bool ends_as(const json_t *turn, const char *end)
{
	return !g_strcmp0(json_text_in(turn, "end"), end);
}

/* How many turns are left out in front of @row, which may be the one behind the last. */
static size_t gap_before(const struct picture *p, size_t row)
{
	return (row < p->nr_shown ? number_of(shown_turn(p, row)) - 1 : p->total) -
	       (row ? number_of(shown_turn(p, row - 1)) : 0);
}

static int by_index(const void *a, const void *b)
{
	const size_t *left = a, *right = b;

	return (*left > *right) - (*left < *right);
}

static void show_if_it_fits(struct picture *p, size_t index)
{
	struct picture larger = *p;
	size_t rows;

	larger.shown[larger.nr_shown++] = index;
	qsort(larger.shown, larger.nr_shown, sizeof(*larger.shown), by_index);
	rows = larger.nr_shown;
	for (size_t row = 0; row <= larger.nr_shown; row++)
		rows += gap_before(&larger, row) != 0;
	if (rows <= MAX_ROWS)
		*p = larger;
}

static bool have_same(const json_t *a, const json_t *b, const char *key)
{
	return json_equal(json_object_get(a, key) ?: json_null(),
			  json_object_get(b, key) ?: json_null());
}

static bool is_news(const struct picture *p, const json_t *turn)
{
	for (size_t row = 0; row < p->nr_shown; row++) {
		const json_t *shown = shown_turn(p, row);

		if (have_same(turn, shown, "thread") && have_same(turn, shown, "end") &&
		    have_same(turn, shown, "file") && have_same(turn, shown, "line"))
			return false;
	}
	return !ends_as(turn, "timed out");
}

/* Of a long run: the preemptions and signals, and then what is new from the first of them on. */
static void choose_turns(struct picture *p)
{
	size_t count = json_array_size(p->turns);

	if (count == p->total && count <= MAX_ROWS) {
		for (; p->nr_shown < count; p->nr_shown++)
			p->shown[p->nr_shown] = p->nr_shown;
		return;
	}
	for (size_t i = 0; i < count; i++) {
		const json_t *turn = json_array_get(p->turns, i);

		if (ends_as(turn, "preempted") || json_object_get(turn, "signal"))
			show_if_it_fits(p, i);
	}
	for (size_t first = p->shown[0], i = 0; i < count; i++) {
		size_t index = first + i < count ? first + i : count - 1 - i;

		if (is_news(p, json_array_get(p->turns, index)))
			show_if_it_fits(p, index);
	}
}

static char *cell_of(const json_t *turn)
{
	const char *end = json_text_in(turn, "end"), *file = json_text_in(turn, "file");

	if (file)
		return g_strdup_printf("%s %s:%lld", end, basename(file),
				       json_integer_value(json_object_get(turn, "line")));
	return g_strdup(end);
}

static size_t column_of(const struct picture *p, const json_t *turn)
{
	size_t column = 0;

	while (column < p->nr_threads &&
	       strcmp(p->threads[column], json_text_in(turn, "thread")) != 0)
		column++;
	return column;
}

static int by_number(const void *a, const void *b)
{
	return strverscmp(*(const char *const *)a, *(const char *const *)b);
}

static void lay_out(struct picture *p)
{
	for (size_t row = 0; row < p->nr_shown; row++) {
		const json_t *turn = shown_turn(p, row);
		g_autofree char *cell = cell_of(turn);

		if (column_of(p, turn) == p->nr_threads)
			p->threads[p->nr_threads++] = json_text_in(turn, "thread");
		p->width = MAX(p->width, (int)strlen(cell) + 2);
	}
	qsort(p->threads, p->nr_threads, sizeof(*p->threads), by_number);
	if (p->nr_threads > 1 && p->width * (int)p->nr_threads > SCREEN_WIDTH)
		p->width = MAX((SCREEN_WIDTH - p->width) / ((int)p->nr_threads - 1), LEAST_WIDTH);
}

/* The turn's cell, and a bar in each other column. With no @turn, the names of the threads. */
static void report_row(const struct picture *p, const json_t *turn)
{
	g_autofree char *cell = turn ? cell_of(turn) : NULL;
	g_autoptr(GString) row = g_string_new("  ");

	for (size_t i = 0; i < p->nr_threads; i++) {
		int gap = 2 + (int)i * p->width - (int)row->len;
		const char *text = turn && i == column_of(p, turn) ? cell : "|";

		if (gap >= !!i)
			g_string_append_printf(row, "%*s%s", gap, "", turn ? text : p->threads[i]);
	}
	report_plain("%s", row->str);
}

void timeline_report(const json_t *turns, size_t total)
{
	struct picture p = { turns, .total = total };

	choose_turns(&p);
	lay_out(&p);
	report_row(&p, NULL);
	for (size_t row = 0; row <= p.nr_shown; row++) {
		size_t gap = gap_before(&p, row);

		if (gap)
			report_plain("  (%s turn%s)", GROUPED(gap), PLURAL(gap));
		if (row < p.nr_shown)
			report_row(&p, shown_turn(&p, row));
	}
}
