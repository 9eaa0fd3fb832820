/* SPDX-License-Identifier: GPL-2.0 */
/* Where a command's result goes, as text or as JSON. */
#ifndef IBUDGET_CLI_REPORT_H
#define IBUDGET_CLI_REPORT_H

#include <jansson.h>
#include <stdbool.h>
#include <stdint.h>

#include <ibudget.h>

#include "options.h"
#include "util.h"

/* Call before the work, to fail early. An existing file keeps its contents until the first write. */
void report_open(const struct options *options);
/* False if -q drops the report, so that it need not be worked out. */
bool report_is_wanted(void);
/* One line of text. Any bytes may be passed in. */
__printf(1, 2) void report_line(const char *format, ...);
/* The same without the tool's name in front, for a table. */
__printf(1, 2) void report_plain(const char *format, ...);
/* One object on one line. Takes the reference. */
void report_json(json_t *object);
bool report_is_on_terminal(void);

/* For a command that writes the report itself: begin, write, and fail with errno set. */
void report_begin(void);
int report_descriptor(void);
_Noreturn void report_fail(void);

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
