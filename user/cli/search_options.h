/* SPDX-License-Identifier: GPL-2.0 */
/* The options that say which runs a search makes, for each command that searches. */
#ifndef IBUDGET_CLI_SEARCH_OPTIONS_H
#define IBUDGET_CLI_SEARCH_OPTIONS_H

#include "cli/options.h"
#include "search/search.h"

extern const struct option_spec search_options[];

/* Quits if the options of the command called @name make no sense for a search. */
struct search search_from_options(const char *name, struct options *options);
/* Has the user said how many runs, or for how long? */
bool search_options_have_an_end(void);

#endif
