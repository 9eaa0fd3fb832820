/* SPDX-License-Identifier: GPL-2.0 */
/* The tool's values as JSON. Jansson allocates through GLib, so none of its calls fails for memory. */
#ifndef IBUDGET_BASE_JSON_H
#define IBUDGET_BASE_JSON_H

#include <jansson.h>

#include "base/util.h"

struct json_field {
	const char *key;
	json_t *value; /* or NULL to leave it out */
};

/* An object of the fields that are listed. It takes their references. */
#define JSON_FIELDS(...) json_fields((const struct json_field[]){ __VA_ARGS__, { 0 } })
json_t *json_fields(const struct json_field *fields);
/* Takes the reference. The caller frees the line. */
char *json_line(json_t *object, size_t flags);

/* Any bytes; null for NULL. */
json_t *json_text(const char *bytes);
json_t *json_count(uint64_t count);
/* Null unless @is_known. */
json_t *json_count_if(bool is_known, uint64_t count);
json_t *json_address(uint64_t address);
json_t *json_thread(unsigned int thread);
/* NULL if @object has no string under @key. */
const char *json_text_in(const json_t *object, const char *key);

#endif
