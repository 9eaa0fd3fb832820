/* SPDX-License-Identifier: GPL-2.0 */
/* Finding pairs, from the instructions that a scan steps in one run. */
#ifndef IBUDGET_RACE_PAIRING_H
#define IBUDGET_RACE_PAIRING_H

#include "race/pairs.h"
#include "target/target.h"

struct pairing;

struct pairing_progress {
	uint64_t steps;
	uint64_t news; /* instructions and words of memory that had not been seen */
};

/* It adds to @pairs, none of which is of two atomic accesses. */
struct pairing *pairing_begin(struct target *target, struct pairs *pairs);
/* For race_scan_tap(). */
void pairing_visit(void *context, const struct thread *thread, const struct ibudget_record *record);
/* After each turn of @thread, which may have created or woken others. */
void pairing_follow(struct pairing *p, const struct thread *thread);
struct pairing_progress pairing_progress(const struct pairing *p);
void pairing_end(struct pairing *p);

#endif
