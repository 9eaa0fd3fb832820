/* SPDX-License-Identifier: GPL-2.0 */
/* What an owner may ask. All but the last run in a call of the device. */
#ifndef IBUDGET_REQUEST_H
#define IBUDGET_REQUEST_H

#include "thread/thread.h"

struct ibudget_session *ibudget_request_open(void);
int ibudget_request_arm(struct ibudget_session *s, struct task_struct *task,
			struct ibudget_pending_request *request);
int ibudget_request_rearm(struct ibudget_thread *t, struct ibudget_pending_request *request);
int ibudget_request_relay(struct ibudget_session *s, struct ibudget_pending_relay *relay);
int ibudget_request_mark(struct ibudget_thread *t, const u64 *addresses, u32 count);
int ibudget_request_parting(struct ibudget_thread *t, const struct ibudget_parting *parting);
int ibudget_request_query(struct ibudget_thread *t, struct ibudget_event *status, bool cancel);
int ibudget_request_control(struct ibudget_thread *t, u32 command);
int ibudget_request_is_shared(struct ibudget_thread *t, const struct ibudget_object *object);
bool ibudget_request_event(struct ibudget_session *s, struct ibudget_event *event);
void ibudget_request_close(struct ibudget_session *s);
void ibudget_request_close_for_dead(struct pid *process);

#endif
