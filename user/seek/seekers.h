/* SPDX-License-Identifier: GPL-2.0 */
/* The seeker for each kind of line. */
#ifndef IBUDGET_SEEK_SEEKERS_H
#define IBUDGET_SEEK_SEEKERS_H

#include "seek/position.h"

/* NULL for a turn that has no position to go to. */
const struct seeker *seeker_of(const struct position *position);

#endif
