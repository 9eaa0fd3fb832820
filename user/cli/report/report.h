/* SPDX-License-Identifier: GPL-2.0 */
/* Where a command's result goes, as text or as JSON. */
#ifndef IBUDGET_CLI_REPORT_REPORT_H
#define IBUDGET_CLI_REPORT_REPORT_H

#include <jansson.h>

#include "cli/verify.h"
#include "format/schedule.h"

/* Call before the work, to fail early. An existing file keeps its contents until the first write. */
void report_open(const struct options *options);
/* The same for a command that runs no program, and so has stdout to itself. */
void report_open_on_stdout(struct options *options);
/* False if -q drops the report, so that it need not be worked out. */
bool report_is_wanted(void);
/* One line of text. Any bytes may be passed in. */
__printf(1, 2) void report_plain(const char *format, ...);
/* The same with the tool's name in front. The format is a literal. */
#define report_line(...) report_plain("ibudget: " __VA_ARGS__)
/* One object on one line. Takes the reference. */
void report_json(json_t *object);
/* A line for each of the objects that player_waits() gives. */
void report_waits(const json_t *waits, const char *prefix);
/* The "outcome", "exit_code" and "signal" of a run. One with no ending has gone past a search's limit. */
json_t *json_ending(struct ending ending);

/* For the counts of all threads, which the counter may have got wrong by @error. */
void report_counter_error(uint64_t error, enum verification verification);

bool report_is_on_terminal(void);

/* For a command that writes the report itself: begin, write, and fail with errno set. */
void report_begin(void);
int report_descriptor(void);
_Noreturn void report_fail(void);

#endif
