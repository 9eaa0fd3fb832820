/* SPDX-License-Identifier: GPL-2.0 */
/* Running a thread to its next stop, and telling a spin from work. */
#ifndef IBUDGET_CLI_STOPS_H
#define IBUDGET_CLI_STOPS_H

#include "trial.h"

/* Makes a STOP_COUNT at the count @limit, and gives STOP_NONE after at most @most instructions. */
struct stop stops_run(struct search_trial *trial, struct thread *thread, uint64_t limit,
		      uint64_t most);
/* Has the thread made @stop, or a later one of that kind? */
bool stops_is_past(struct search_trial *trial, const struct thread *thread, struct stop stop);

#endif
