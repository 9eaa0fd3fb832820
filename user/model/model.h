/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The kernel as a program under a schedule sees it: its time, its waits and its random bytes. This
 * joins the parts. It is told of calls and events, and returns decisions. It never waits.
 */
#ifndef IBUDGET_MODEL_MODEL_H
#define IBUDGET_MODEL_MODEL_H

#include "format/schedule.h"
#include "model/risks.h"
#include "model/timeouts.h"
#include "model/wakers.h"

/* May be set: comes before each read. True if that will get the same bytes in every run. */
struct feeder {
	bool (*feed)(void *context, pid_t tid, int fd);
	void *context;
};

enum model_mode {
	MODEL_LAUNCHED,
	MODEL_DEBUGGED, /* from its first instruction */
	MODEL_ATTACHED, /* by a debugger, so its clocks must stay the real ones */
};

struct model {
	const struct tree *tree;
	enum model_mode mode;
	struct vtime vtime;
	struct realtime realtime;
	struct timeouts timeouts;
	struct border border;
	struct waits waits;
	struct wakers wakers;
	struct risks risks;
	struct feeder feeder;
	struct generator generator;
	uint64_t cpus; /* that the program sees; 0 for as many as there are */
	bool affinity_was_set;
	unsigned int current; /* runs now, or ran last */
	int signal; /* the latest from outside */
	const struct thread *woken; /* from outside, since all was last quiet; or NULL */
	bool is_out_of_order; /* a debugger has made blocked threads queue again */
};

/* What an interrupted sleep has yet to be told. */
struct remainder {
	uint64_t address; /* 0 if there is nothing */
	struct timespec time;
};

/* T1 has its id by now. @setup gives the random bytes and the CPUs, and must outlast the model. */
void model_open(struct model *model, const struct tree *tree, const struct schedule *setup,
		enum model_mode mode);
void model_close(struct model *model);
/* The calls that it has to see. */
struct ibudget_intercept model_rules(const struct model *model);
/* Decides the call that @thread is held in front of. Returns whether the rules have changed. */
bool model_decide(struct model *model, const struct thread *thread,
		  struct ibudget_request *request);
/* @thread is about to go on. */
void model_note_advance(struct model *model, const struct thread *thread);
/* The tree has given @thread a new event. */
struct remainder model_note_event(struct model *model, const struct thread *thread);
/* Every thread is at rest. @signal has come from outside, or is 0. */
void model_note_quiet(struct model *model, int signal);
/* Moves the virtual clock to the end of the timeout that @thread waits with, or has woken from. */
void model_time_out(struct model *model, const struct thread *thread);

/* For a thread in a timed wait. */
static inline uint64_t model_time_to(const struct model *model, const struct thread *thread)
{
	return vtime_until(&model->vtime, wait_of(&model->waits, thread)->timed.deadline);
}

#endif
