/* SPDX-License-Identifier: GPL-2.0 */
/* Numbers as people type and read them. */
#ifndef IBUDGET_BASE_NUMBER_H
#define IBUDGET_BASE_NUMBER_H

#include "base/util.h"

struct number_text {
	char text[sizeof("18,446,744,073,709,551,615")];
};

/* These two return NULL, or what is wrong and the next step, to follow the quoted text. */
const char *number_parse(const char *text, uint64_t *value);
/* T2, t2 or 2. */
const char *number_parse_thread(const char *text, unsigned int *thread);

struct number_text number_format(uint64_t value);
/* "50,000", valid to the end of the statement. */
#define GROUPED(value) (number_format(value).text)

/* A pid or a descriptor: plain decimal, so that a list of two is never taken for one. */
bool number_parse_id(const char *text, int *id);

#endif
