/* SPDX-License-Identifier: GPL-2.0 */
/* Deciding a run by edited slices, as far as those can be followed, and else as is plain. */
#ifndef IBUDGET_SEARCH_POLICY_REPLAY_H
#define IBUDGET_SEARCH_POLICY_REPLAY_H

#include "search/situation.h"

/* Takes @slices over. One of thread 0 is passed over. */
struct search_policy *policy_replay(GArray *slices);

#endif
