/* SPDX-License-Identifier: GPL-2.0 */
/* Writing down which code a saved failure is about, so that check can find it in another build. */
#ifndef IBUDGET_SEARCH_CHECK_NOTING_H
#define IBUDGET_SEARCH_CHECK_NOTING_H

#include "search/finding.h"

/* Adds clues to the file, which must be in its last form. It stays as it is if they cannot be had. */
void noting_add_clues(struct finding *finding, const struct outcome *failure);

#endif
