/* SPDX-License-Identifier: GPL-2.0 */
/* Taking footprints from the step log of one run, and telling a handler's steps from the others. */
#ifndef IBUDGET_RACE_HANDLERS_H
#define IBUDGET_RACE_HANDLERS_H

#include "race/footprints.h"
#include "target/target.h"

struct handler_scan;

/* With @only_handlers it adds nothing else to @footprints. NULL on failure. */
struct handler_scan *handler_scan_begin(struct target *target, struct footprints *footprints,
					bool only_handlers);
/* Has the advance logged, if it @is_wanted and there is room. */
void handler_scan_prepare(struct handler_scan *scan, const struct thread *thread, bool is_wanted,
			  struct ibudget_request *request);
void handler_scan_update(struct handler_scan *scan, const struct thread *thread);
void handler_scan_end(struct handler_scan *scan);

#endif
