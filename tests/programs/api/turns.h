/* SPDX-License-Identifier: GPL-2.0 */
/* An owner that gives its threads one turn at a time. */
#ifndef TURNS_H
#define TURNS_H

#include "api.h"

#define TURNS (IBUDGET_F_HOLD | IBUDGET_F_FOLLOW | IBUDGET_F_TURNS)
#define MAX_THREADS 4

/* The latest event of each thread. */
static struct ibudget_event latest[MAX_THREADS];

static inline struct ibudget_event await_quiet(void)
{
	for (;;) {
		struct ibudget_event event = next_event();

		if (event.type == IBUDGET_EVENT_QUIET)
			return event;
		CHECK(event.thread < MAX_THREADS);
		latest[event.thread] = event;
	}
}

static inline pid_t start(void (*body)(void))
{
	pid_t pid = SYS(fork());

	if (!pid) {
		CHECK(ibudget_arm(handle, REQUEST(.flags = TURNS | IBUDGET_F_MEMORY)) > 0);
		body();
		_exit(0);
	}
	await_quiet();
	CHECK_EQ(latest[1].type, IBUDGET_EVENT_EXPIRED);
	return pid;
}

static inline enum ibudget_event_type decide(unsigned int thread, enum ibudget_call call,
					     long result)
{
	rearm(REQUEST(.flags = TURNS, .thread = thread, .count = IBUDGET_UNLIMITED, .call = call,
		      .result = result));
	await_quiet();
	return latest[thread].type;
}

static inline enum ibudget_event_type turn(unsigned int thread)
{
	return decide(thread, IBUDGET_CALL_ASK, 0);
}

static inline void intercept(long nr, int rule)
{
	struct ibudget_intercept rules = { .size = sizeof(rules) };

	rules.rules[nr] = rule;
	CHECK_EQ(ibudget_intercept(handle, &rules), 0);
}

/* The call that thread 1 is held in front of. */
static inline struct ibudget_substitute offered_call(void)
{
	struct ibudget_substitute call = { .nr = latest[1].detail };

	memcpy(call.args, latest[1].args, sizeof(call.args));
	return call;
}

static inline int order_substitute(struct ibudget_substitute call, long result)
{
	return ibudget_rearm(handle,
			     REQUEST(.flags = TURNS, .thread = 1, .count = IBUDGET_UNLIMITED,
				     .call = IBUDGET_CALL_SUBSTITUTE, .substitute = call,
				     .result = result));
}

static inline enum ibudget_event_type substitute(struct ibudget_substitute call, long result)
{
	CHECK_EQ(order_substitute(call, result), 0);
	await_quiet();
	return latest[1].type;
}

#endif
