/* SPDX-License-Identifier: GPL-2.0 */
/* A few stepped runs that show where to aim signals. They are none of the search's numbered runs. */
#ifndef IBUDGET_SEARCH_SURVEY_H
#define IBUDGET_SEARCH_SURVEY_H

#include "search/search.h"

/* Once the plain run has passed: fills in the rest of the subject's bounds, if it has signals. */
void survey(struct search *search);

#endif
