// SPDX-License-Identifier: GPL-2.0
#include <math.h>

#include "base/json.h"
#include "base/number.h"
#include "cli/report/histogram.h"
#include "cli/report/report.h"
#include "count/histogram.h"

#define MAX_NAME_WIDTH 32
#define BAR "########################"

json_t *json_rows(const GArray *rows, bool sampled)
{
	json_t *array = json_array();

	array_for_each(const struct histogram_row, row, rows) {
		json_t *object = JSON_FIELDS(
			{ "name", json_text(row->name) }, { "count", json_count(row->count) },
			{ "share", json_real(row->share) },
			{ "low", sampled ? json_real(row->interval.low) : NULL },
			{ "high", sampled ? json_real(row->interval.high) : NULL });

		json_array_append_new(array, object);
	}
	return array;
}

void report_rows(const GArray *rows, const char *heading, uint64_t instructions, bool sampled)
{
	int count_width = (int)MAX(strlen(GROUPED(instructions)), strlen("count")),
	    width = (int)strlen(heading);
	double longest_bar = report_is_on_terminal() ? sizeof(BAR) - 1 : 0;

	array_for_each(const struct histogram_row, row, rows)
		width = MIN(MAX(width, (int)strlen(row->name)), MAX_NAME_WIDTH);
	if (rows->len)
		report_plain("%-*s  %*s    share%s", width, heading, count_width, "count",
			     sampled ? "     95% interval" : "");
	array_for_each(const struct histogram_row, row, rows) {
		int bar = (int)lround(row->share /
				      g_array_index(rows, struct histogram_row, 0).share *
				      longest_bar);
		g_autofree char *interval = g_strdup_printf(
			"  %5.1f to %5.1f%%", 100 * row->interval.low, 100 * row->interval.high);

		report_plain("%-*s  %*s  %6.2f%%%s%s%.*s", width, row->name, count_width,
			     GROUPED(row->count), 100 * row->share, sampled ? interval : "",
			     bar ? "  " : "", bar, BAR);
	}
}
