/* SPDX-License-Identifier: GPL-2.0 */
/* What every file of the tool has: C's basics, GLib, and a few small things. */
#ifndef IBUDGET_BASE_UTIL_H
#define IBUDGET_BASE_UTIL_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#define OUT_OF_MEMORY "out of memory; free some, or raise the limit (ulimit -v)"

#define ARRAY_SIZE(array) G_N_ELEMENTS(array)
#define __printf(string, first) G_GNUC_PRINTF(string, first)
#define __always_unused G_GNUC_UNUSED
#define __cleanup(function) __attribute__((__cleanup__(function)))

/* NOLINTBEGIN(bugprone-macro-parentheses): types, and a name that is declared */
#define array_new(type) g_array_new(false, true, sizeof(type))
/* The array grows to have that element, with zeroed ones. That moves the others. */
#define array_at(array, type, index) ((type *)array_reach(array, index, sizeof(type)))
#define array_for_each(type, item, array)                                                          \
	for (type *item = (type *)(array)->data;                                                   \
	     item && item < (type *)(array)->data + (array)->len; item++)
/* For a GHashTable. Both are void pointers. */
#define table_for_each(key, value, table)                                                          \
	for (void *key, *value, *_at = table_begin(&(GHashTableIter){ 0 }, table);                 \
	     g_hash_table_iter_next(_at, &key, &value);)
/* NOLINTEND(bugprone-macro-parentheses) */

static inline GHashTableIter *table_begin(GHashTableIter *at, GHashTable *table)
{
	g_hash_table_iter_init(at, table);
	return at;
}

static inline void *array_reach(GArray *array, size_t index, size_t size)
{
	if (index >= array->len)
		g_array_set_size(array, index + 1);
	return array->data + index * size;
}

/* For what another library allocates. As with GLib's own, to run out of memory ends the tool. */
static inline void *must(void *allocated)
{
	if (!allocated)
		g_error(OUT_OF_MEMORY);
	return allocated;
}

/* @a less @b, or 0 if that would be negative. */
static inline uint64_t less(uint64_t a, uint64_t b)
{
	return a - MIN(a, b);
}

/* @a plus @b, or the largest number if that would wrap round. */
static inline uint64_t plus(uint64_t a, uint64_t b)
{
	return a + MIN(b, UINT64_MAX - a);
}

#endif
