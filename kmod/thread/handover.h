/* SPDX-License-Identifier: GPL-2.0 */
/* Handing a thread its next request: by its owner, or in a relay by the thread of the leg before. */
#ifndef IBUDGET_HANDOVER_H
#define IBUDGET_HANDOVER_H

#include "thread/thread.h"

void ibudget_handover_withdraw_stop(struct ibudget_thread *t);
void ibudget_handover_and_unlock(struct ibudget_thread *t, struct ibudget_pending_request *request);
void ibudget_handover_in_relay(struct ibudget_thread *t, struct ibudget_pending_relay *relay,
			       u32 next_leg, const struct ibudget_event *stop);

#endif
