/* SPDX-License-Identifier: GPL-2.0 */
/* The tool's values as JSON. */
#ifndef IBUDGET_CLI_JSON_H
#define IBUDGET_CLI_JSON_H

#include <jansson.h>
#include <stdint.h>

#include <ibudget.h>

struct json_field {
	const char *key;
	json_t *value; /* or NULL to leave it out */
};

/* These two take the references. The caller frees the line. */
json_t *json_fields(const struct json_field *fields, size_t count);
char *json_line(json_t *object, size_t flags);
/* Any bytes; null for NULL. */
json_t *json_text(const char *bytes);
json_t *json_count(uint64_t count);
json_t *json_address(uint64_t address);
json_t *json_thread(unsigned int thread);
/* Null for an event that has none. */
json_t *json_registers(const struct ibudget_event *event);

#endif
