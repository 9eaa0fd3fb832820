// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>

#include "base/json.h"
#include "base/text.h"

json_t *json_fields(const struct json_field *fields)
{
	json_t *object = json_object();

	for (; fields->key; fields++) {
		if (fields->value)
			json_object_set_new(object, fields->key, fields->value);
	}
	return object;
}

char *json_line(json_t *object, size_t flags)
{
	char *line = must(json_dumps(object, JSON_ENSURE_ASCII | flags));

	json_decref(object);
	return line;
}

json_t *json_text(const char *bytes)
{
	g_autofree char *text = bytes ? text_as_utf8(bytes) : NULL;

	return text ? json_string(text) : json_null();
}

/* Jansson's integers are signed. Only a budget that can never be spent is larger. */
json_t *json_count(uint64_t count)
{
	return count <= INT64_MAX ? json_integer((json_int_t)count) : json_real((double)count);
}

json_t *json_count_if(bool is_known, uint64_t count)
{
	return is_known ? json_count(count) : json_null();
}

json_t *json_address(uint64_t address)
{
	return json_sprintf("0x%" PRIx64, address);
}

json_t *json_thread(unsigned int thread)
{
	return json_sprintf("T%u", thread);
}

const char *json_text_in(const json_t *object, const char *key)
{
	return json_string_value(json_object_get(object, key));
}
