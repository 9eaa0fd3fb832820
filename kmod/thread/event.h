/* SPDX-License-Identifier: GPL-2.0 */
/* The events that a thread reports. */
#ifndef IBUDGET_EVENT_H
#define IBUDGET_EVENT_H

#include "thread/thread.h"

void ibudget_event_describe(struct ibudget_thread *t, u32 type, struct ibudget_event *event);
void ibudget_event_post_final(struct ibudget_thread *t, const struct ibudget_event *event);

/* In the thread. */
void ibudget_event_note_cpu(struct ibudget_thread *t);
void ibudget_event_report_block(struct ibudget_thread *t, u32 flags);
void ibudget_event_enter_hold(struct ibudget_thread *t, u32 type, struct ibudget_event *event);
void ibudget_event_report_hold(struct ibudget_thread *t, const struct ibudget_event *event);
void ibudget_event_report_and_release(struct ibudget_thread *t, u32 type);

#endif
