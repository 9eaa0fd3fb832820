// SPDX-License-Identifier: GPL-2.0
#include "count/histogram.h"

struct labels labels_new(void)
{
	return (struct labels){ g_hash_table_new(g_str_hash, g_str_equal),
				g_ptr_array_new_with_free_func(g_free) };
}

unsigned int labels_number(struct labels *labels, const char *name)
{
	if (!g_hash_table_contains(labels->numbers, name)) {
		char *copy = g_strdup(name);

		g_ptr_array_add(labels->names, copy);
		g_hash_table_insert(labels->numbers, copy, GUINT_TO_POINTER(labels->names->len));
	}
	return GPOINTER_TO_UINT(g_hash_table_lookup(labels->numbers, name));
}

void histogram_add(struct histogram *histogram, unsigned int label, const struct burst *burst)
{
	histogram->weights = histogram->weights ?: array_new(uint64_t);
	*array_at(histogram->weights, uint64_t, label - 1) += burst->weight;
	sample_add(&histogram->sums, burst);
}

static int by_weight(const void *a, const void *b)
{
	const struct histogram_row *left = a, *right = b;

	return (left->weight < right->weight) - (left->weight > right->weight) ?:
		       strcmp(left->name, right->name);
}

/* Rounding the running sum keeps the counts' own sum right. */
GArray *histogram_rows(const struct histogram *histogram, const struct labels *labels,
		       uint64_t instructions)
{
	GArray *rows = array_new(struct histogram_row);
	uint64_t weight_so_far = 0, count_so_far = 0;

	for (size_t i = 0; histogram->weights && i < histogram->weights->len; i++) {
		struct histogram_row row = { .name = g_ptr_array_index(labels->names, i),
					     .weight = g_array_index(histogram->weights, uint64_t,
								     i) };

		if (row.weight)
			g_array_append_val(rows, row);
	}
	g_array_sort(rows, by_weight);
	array_for_each(struct histogram_row, row, rows) {
		weight_so_far += row->weight;
		row->count = (__uint128_t)weight_so_far * instructions / histogram->sums.weight -
			     count_so_far;
		count_so_far += row->count;
		row->share = (double)row->weight / (double)histogram->sums.weight;
		row->interval = sample_interval(&histogram->sums, row->share);
	}
	return rows;
}
