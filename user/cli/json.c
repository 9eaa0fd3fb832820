// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>
#include <stdlib.h>

#include "arch.h"
#include "json.h"
#include "message.h"
#include "text.h"

char *json_line(json_t *object, size_t flags)
{
	char *line = must(json_dumps(object, JSON_ENSURE_ASCII | flags));

	json_decref(object);
	return line;
}

json_t *json_fields(const struct json_field *fields, size_t count)
{
	json_t *object = must(json_object());

	for (size_t i = 0; i < count; i++) {
		if (fields[i].value && json_object_set_new(object, fields[i].key, fields[i].value))
			must(NULL);
	}
	return object;
}

json_t *json_text(const char *bytes)
{
	json_t *string;
	char *text;

	if (!bytes)
		return json_null();
	text = text_as_utf8(bytes);
	string = json_string(text);
	free(text);
	return string;
}

/* Jansson's integers are signed. Only a budget that can never be spent is larger. */
json_t *json_count(uint64_t count)
{
	return count <= INT64_MAX ? json_integer((json_int_t)count) : json_real((double)count);
}

json_t *json_address(uint64_t address)
{
	return json_sprintf("0x%" PRIx64, address);
}

json_t *json_thread(unsigned int thread)
{
	return json_sprintf("T%u", thread);
}

json_t *json_registers(const struct ibudget_event *event)
{
	json_t *registers;

	if (!(event->flags & IBUDGET_E_REGS))
		return json_null();
	registers = json_object();
	for (size_t i = 0; arch_register_names[i]; i++)
		json_object_set_new(registers, arch_register_names[i],
				    json_address(event->regs[i]));
	return registers;
}
