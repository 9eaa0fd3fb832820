/* SPDX-License-Identifier: GPL-2.0 */
/* From a failing run to a schedule file that has been replayed, and an account of it. */
#ifndef IBUDGET_CLI_EXPLAIN_H
#define IBUDGET_CLI_EXPLAIN_H

#include <jansson.h>

#include "search.h"

#define CONFIRMATIONS 3

struct finding {
	/*
	 * "turns" has an object for each of the first turns, as docs/explore.md describes, and
	 * "waits" those of a deadlock. NULL if the tool was interrupted.
	 */
	json_t *account;
	unsigned int confirmations;
};

struct finding explain(const struct search *search, const struct outcome *failure,
		       const char *path);

#endif
