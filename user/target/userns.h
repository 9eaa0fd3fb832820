/* SPDX-License-Identifier: GPL-2.0 */
/* The user namespace that an ordinary user needs to make the others, and the capabilities in it. */
#ifndef IBUDGET_TARGET_USERNS_H
#define IBUDGET_TARGET_USERNS_H

#include "base/util.h"

/* Not for root, nor for a holder of capabilities: they would lose their rights in there. */
bool userns_is_needed(void);
/* In a new one: lets the ids that the caller had outside stand for themselves. Sets errno. */
bool userns_map(uid_t uid, gid_t gid);
/* Moves the caller into a new one, with its capabilities there turned off. Sets errno. */
bool userns_enter(void);

#define ALL_CAPABILITIES UINT64_MAX
/* Makes those of @set effective that are permitted, and no others. Returns the earlier set. */
uint64_t capabilities_use(uint64_t set);

#endif
