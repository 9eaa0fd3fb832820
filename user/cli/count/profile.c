// SPDX-License-Identifier: GPL-2.0
#include <math.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "message.h"
#include "number.h"
#include "profile.h"
#include "report.h"
#include "text.h"

#define MAX_NAME_WIDTH 32
#define BAR "########################"

struct row {
	const char *name;
	uint64_t weight;
	uint64_t count;
	double share;
	struct interval interval;
};

static void *labels_by_name;
static struct label **labels;
static size_t nr_labels;

static int by_name(const void *a, const void *b)
{
	return strcmp(((const struct label *)a)->name, ((const struct label *)b)->name);
}

struct label *label_of(const char *name)
{
	struct label **known =
		tfind(&(struct label){ .name = (char *)name }, &labels_by_name, by_name);
	struct label *label;

	if (known)
		return *known;
	label = must(malloc(sizeof(*label)));
	*label = (struct label){ nr_labels, must(strdup(name)) };
	must(tsearch(label, &labels_by_name, by_name));
	labels = must(reallocarray(labels, nr_labels + 1, sizeof(struct label *)));
	labels[nr_labels++] = label;
	return label;
}

void profile_add(struct profile *profile, const struct label *label, const struct burst *burst)
{
	if (label->number >= profile->nr_labels) {
		profile->weights =
			must(reallocarray(profile->weights, nr_labels, sizeof(uint64_t)));
		while (profile->nr_labels < nr_labels)
			profile->weights[profile->nr_labels++] = 0;
	}
	profile->weights[label->number] += burst->weight;
	sample_add(&profile->sums, burst);
}

static int by_weight(const void *a, const void *b)
{
	const struct row *left = a, *right = b;

	return (left->weight < right->weight) - (left->weight > right->weight) ?:
		       strcmp(left->name, right->name);
}

/* Ends with a row that has no name. Rounding the running sum keeps the counts' own sum right. */
static struct row *make_rows(const struct profile *profile, uint64_t instructions)
{
	struct row *rows = must(calloc(profile->nr_labels + 1, sizeof(*rows)));
	uint64_t weight_so_far = 0, count_so_far = 0;
	size_t count = 0;

	for (size_t i = 0; i < profile->nr_labels; i++) {
		if (profile->weights[i])
			rows[count++] = (struct row){ .name = labels[i]->name,
						      .weight = profile->weights[i] };
	}
	qsort(rows, count, sizeof(*rows), by_weight);
	for (struct row *row = rows; row->name; row++) {
		weight_so_far += row->weight;
		row->count = (__uint128_t)weight_so_far * instructions / profile->sums.weight -
			     count_so_far;
		count_so_far += row->count;
		row->share = (double)row->weight / (double)profile->sums.weight;
		row->interval = sample_interval(&profile->sums, row->share);
	}
	return rows;
}

json_t *json_profile_rows(const struct profile *profile, uint64_t instructions, bool sampled)
{
	struct row *rows = make_rows(profile, instructions);
	json_t *array = must(json_array());

	for (const struct row *row = rows; row->name; row++) {
		const struct json_field fields[] = {
			{ "name", json_text(row->name) },
			{ "count", json_count(row->count) },
			{ "share", json_real(row->share) },
			{ "low", sampled ? json_real(row->interval.low) : NULL },
			{ "high", sampled ? json_real(row->interval.high) : NULL },
		};

		json_array_append_new(array, json_fields(fields, ARRAY_SIZE(fields)));
	}
	free(rows);
	return array;
}

static int name_width(const struct row *rows, const char *heading)
{
	size_t width = strlen(heading);

	for (; rows->name; rows++) {
		if (strlen(rows->name) > width)
			width = strlen(rows->name);
	}
	return width < MAX_NAME_WIDTH ? (int)width : MAX_NAME_WIDTH;
}

void profile_report(const struct profile *profile, uint64_t instructions,
		    const struct table_style *style)
{
	struct row *rows = make_rows(profile, instructions);
	int width = name_width(rows, style->heading);
	int count_width = (int)fmax((double)strlen(GROUPED(instructions)), (double)strlen("count"));

	if (rows->name)
		report_plain("%-*s  %*s    share%s", width, style->heading, count_width, "count",
			     style->sampled ? "     95% interval" : "");
	for (const struct row *row = rows; row->name; row++) {
		int bar =
			style->bars ? (int)lround(row->share / rows->share * (sizeof(BAR) - 1)) : 0;
		char *interval = text_format("  %5.1f to %5.1f%%", 100 * row->interval.low,
					     100 * row->interval.high);

		report_plain("%-*s  %*s  %6.2f%%%s%s%.*s", width, row->name, count_width,
			     GROUPED(row->count), 100 * row->share, style->sampled ? interval : "",
			     bar ? "  " : "", bar, BAR);
		free(interval);
	}
	free(rows);
}
