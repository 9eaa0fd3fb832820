/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Finding sites, from the step log of one run.
 *
 * A long run is stepped only in windows. A window lasts while its thread keeps coming to code that
 * is new to it. Then the thread runs at full speed, until a breakpoint on its *frontier* fires (the
 * ways that its branches have not yet gone), the call that it is in returns, or a gap of random
 * length is over.
 */
#ifndef IBUDGET_CLI_EXPLORE_PROFILE_H
#define IBUDGET_CLI_EXPLORE_PROFILE_H

#include "schedule/scheduler.h"
#include "sites.h"

struct race_profile;

/* With @is_short, each instruction is stepped for as long as the run stays short. */
struct race_profile *race_profile_begin(struct scheduler *s, struct race_sites *sites,
					uint64_t seed, bool is_short);
/* Before and after each advance of @thread. */
void race_profile_shape(struct race_profile *p, const struct thread *thread,
			struct ibudget_request *request);
void race_profile_update(struct race_profile *p, const struct thread *thread);
void race_profile_end(struct race_profile *p);

#endif
