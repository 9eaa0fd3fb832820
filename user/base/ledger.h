/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The counts of several runs of one program, cut into *stretches* at system calls, which no counter
 * is needed to find. A stretch is *confirmed* if it was stepped, or an earlier run had the same.
 */
#ifndef IBUDGET_BASE_LEDGER_H
#define IBUDGET_BASE_LEDGER_H

#include <linux/ibudget.h>

#include "base/util.h"

struct ledger {
	GHashTable *seen; /* what each stretch has come to, in any run */
	GHashTable *to_step; /* the stretches that were once not confirmed */
	GArray *threads; /* of this run, by number */
	unsigned int runs; /* that have ended */
	unsigned int doubts; /* stretches of this run that are not confirmed */
};

struct ledger ledger_new(void);
void ledger_free(struct ledger *ledger);
/* Makes a request to count, for the thread that is held with @event, end with its stretch. */
void ledger_plan(struct ledger *ledger, const struct ibudget_event *event,
		 struct ibudget_request *request);
/* For each hold of a thread, in front of the next plan. Returns whether a stretch ends there. */
bool ledger_pass(struct ledger *ledger, const struct ibudget_event *event);
/* For the event that ends its count. @place sums up where it is then, if that is to agree too. */
void ledger_close(struct ledger *ledger, const struct ibudget_event *event, uint64_t place);
/* Returns whether all of the run is confirmed. The next steps what is not; the last steps all. */
bool ledger_end_run(struct ledger *ledger);
bool ledger_is_at_last_run(const struct ledger *ledger);

#endif
