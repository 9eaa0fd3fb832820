/* SPDX-License-Identifier: GPL-2.0 */
/* The sites of each file that a run maps. A file is scanned once, and a large one once for all runs. */
#ifndef IBUDGET_CPU_SITE_CACHE_H
#define IBUDGET_CPU_SITE_CACHE_H

#include "cpu/survey.h"

/* g_hash_table_unref() frees it. */
GHashTable *site_cache_new(void);
/* They last as long as the @cache. NULL if @path cannot be read. What is no regular file has none. */
const struct sites *site_cache_get(GHashTable *cache, const char *path);

#endif
