/* SPDX-License-Identifier: GPL-2.0 */
/* What the text of a line of source tells, with no parser and in any language that looks like C. */
#ifndef IBUDGET_SEARCH_CHECK_PHRASE_H
#define IBUDGET_SEARCH_CHECK_PHRASE_H

#include "base/util.h"

/* With no comment and no indentation. The caller frees it. */
char *phrase_tidy(const char *line);
/* But for blanks and braces. An empty one is like no other. */
bool phrase_is(const char *text, const char *other);
bool phrase_has_name(const char *text, const char *name);
/* Does it take a lock, wait, wake, or start a thread? At a lone brace, a guard may unlock. */
bool phrase_synchronises(const char *text);
/* Does it look as if it ran only after an error? */
bool phrase_gives_up(const char *text);
/* Might it store by way of a call, as an atomic does? */
bool phrase_may_store(const char *text);
/*
 * Does @other name the data that @text does? That is @variable, if @text has it, and what
 * stands on either side of a dot or an arrow.
 * Failing those it is what @text indexes or points through, or else the function that it calls.
 */
bool phrase_shares_data(const char *text, const char *variable, const char *other);

#endif
