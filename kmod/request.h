/* SPDX-License-Identifier: GPL-2.0 */
/* What an owner may ask of a thread. Each of these runs in an ioctl, and sleeps. */
#ifndef IBUDGET_REQUEST_H
#define IBUDGET_REQUEST_H

#include <linux/ibudget.h>

struct ibudget_session;
struct ibudget_thread;
struct task_struct;

/* A request that has been checked and copied. */
struct ibudget_order {
	u64 count;
	u64 margin;
	u32 flags;
	enum ibudget_engine engine;
	struct ibudget_points *points; /* or NULL */
	enum ibudget_call call;
	long result;
	struct ibudget_substitute substitute;
	struct ibudget_calibration calibration;
};

int ibudget_request_arm(struct ibudget_session *s, struct task_struct *task,
			struct ibudget_order *order);
int ibudget_request_rearm(struct ibudget_thread *t, struct ibudget_order *order);
int ibudget_request_query(struct ibudget_thread *t, struct ibudget_event *status, bool cancel);
int ibudget_request_control(struct ibudget_thread *t, u32 command);

#endif
