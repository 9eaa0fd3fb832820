/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Finding sites, from the step log of one run.
 *
 * A long run is stepped only in bursts. A burst lasts while its thread keeps coming to code that
 * is new to it. Then the thread runs at full speed, until a breakpoint on its *frontier* fires (the
 * ways that its branches have not yet gone), the call that it is in returns, or a gap of random
 * length is over.
 */
#ifndef IBUDGET_RACE_SCAN_H
#define IBUDGET_RACE_SCAN_H

#include "race/sites.h"
#include "race/story.h"
#include "target/target.h"

struct race_scan;

/* With @is_short, each instruction is stepped for as long as the run stays short. NULL on failure. */
struct race_scan *race_scan_begin(struct target *target, uint64_t seed, bool is_short);
/* Its end is to fill in @story too, about the sites that it finds and the @known ones. */
void race_scan_ask_for_story(struct race_scan *p, const struct race_sites *known,
			     struct story *story);
/* Is the first thread worth scanning, now that it is alone? It is, for a while, until it has joined all. */
bool race_scan_follows_survivor(struct race_scan *p);
/* Has it give each instruction that it steps to @tap too. */
typedef void race_tap_fn(void *context, const struct thread *thread,
			 const struct ibudget_record *record);
void race_scan_tap(struct race_scan *p, race_tap_fn *tap, void *context);
/* Before and after each advance of @thread. */
void race_scan_prepare(struct race_scan *p, const struct thread *thread,
		       struct ibudget_request *request);
void race_scan_update(struct race_scan *p, const struct thread *thread);
/* Adds what it has found to @sites, and frees it. */
void race_scan_end(struct race_scan *p, struct race_sites *sites);

#endif
