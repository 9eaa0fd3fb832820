/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Lets the threads of a run go on one at a time, and keeps the model up to date. runner.h carries
 * out turns with it. Between calls every thread is held, blocked or dead.
 */
#ifndef IBUDGET_SCHED_SCHEDULER_H
#define IBUDGET_SCHED_SCHEDULER_H

#include "model/agenda.h"
#include "seek/run_clock.h"

/* Whoever has opened the run. */
struct scheduler_host {
	/*
	 * All waiting happens here. Returns false after @timeout_ms (-1: never). It may read the
	 * scheduler, and pause or abandon it.
	 */
	bool (*next_event)(void *context, struct ibudget_event *event, int timeout_ms);
	void *context;
};

struct scheduler {
	struct target *target;
	struct scheduler_host host;
	struct ibudget_request request; /* what each thread is armed with, but for its count */
	struct run_clock clock;
	struct model model;
	unsigned int legs; /* of a relay, whose ends have yet to be read of */
	bool has_started;
	bool running; /* the model's current thread is */
	bool has_more_news; /* the latest event was not that all is quiet */
	bool pause_wanted;
	bool is_abandoned; /* so threads may not be at rest */
	bool has_halted; /* a signal or a tracer has stopped a held thread */
	bool told_of_waiting;
};

/* Picks the clock, and makes the request. Returns false after an error. */
bool scheduler_prepare(struct scheduler *s, const struct schedule *setup, enum model_mode mode);
/* The tree's threads are armed with @s->request, and their events are unread. Returns once they are held. */
void scheduler_start(struct scheduler *s, const struct schedule *setup, const char *source,
		     enum model_mode mode);

/* From next_event(): hold the running thread as soon as that is safe, and end any wait. */
void scheduler_pause(struct scheduler *s);
/* From next_event(), which must return false from then on: end the run, whatever its threads do. */
void scheduler_abandon(struct scheduler *s);
/* The count of all threads. Unlike the tree's, it is up to date while one runs. */
uint64_t scheduler_total(const struct scheduler *s);

/* Undoes what a debugger's stop has done to blocked threads. Due before each of the next two. */
void scheduler_restore_wait_order(struct scheduler *s);
/* Lets the thread go on as @request says, and returns when all is quiet again. */
void scheduler_advance(struct scheduler *s, const struct thread *thread,
		       struct ibudget_request *request, bool may_decide, struct leeway leeway);
/* The same in two parts. The second returns whether all is quiet, after at most @timeout_ms (-1: ever). */
void scheduler_begin(struct scheduler *s, const struct thread *thread,
		     struct ibudget_request *request, bool may_decide, struct leeway leeway);
bool scheduler_wait(struct scheduler *s, int timeout_ms);
/* For a thread that has been stopped short of the end of @request: one that takes it the rest of the way. */
struct ibudget_request scheduler_sequel(const struct ibudget_request *request);
/* In place of scheduler_begin() for such a one. To the model it is the same advance. */
void scheduler_resume(struct scheduler *s, const struct thread *thread,
		      const struct ibudget_request *request);
/* The module runs these by itself. Each of the next advances only reads of one, until one has not passed. */
void scheduler_relay(struct scheduler *s, const struct ibudget_leg *legs, unsigned int count);
/* Carries out a line on which no thread runs. */
void scheduler_take(struct scheduler *s, const struct turn *turn);
/* In a replay: wakes each thread that the outside world woke in the recording. */
void scheduler_bring_inputs(struct scheduler *s);
/*
 * With no thread running: takes in what the outside world does. False if that was nothing. The
 * time counts as idle if no thread can run, but only up to @timeout_ms.
 */
bool scheduler_listen(struct scheduler *s, int timeout_ms);
/* The same for @most nanoseconds or less. Once that has taken long, it says what @waiter waits for. */
void scheduler_await_outside(struct scheduler *s, const struct thread *waiter, uint64_t most);
/* Kills every process of the run, also while one runs. */
void scheduler_kill(struct scheduler *s);
/* Leaves what is alive of it to itself. */
void scheduler_let_go(struct scheduler *s);

#endif
