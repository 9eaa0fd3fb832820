/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The kernel as a program under a schedule sees it: its time, its waits, its signals and its world.
 * This joins the parts. It is told of calls and events, and returns decisions. It never waits.
 */
#ifndef IBUDGET_MODEL_MODEL_H
#define IBUDGET_MODEL_MODEL_H

#include "model/ids.h"
#include "cpu/pins.h"
#include "model/mail.h"
#include "model/wakers.h"

enum model_mode {
	MODEL_LAUNCHED,
	MODEL_DEBUGGED, /* from its first instruction */
	MODEL_ATTACHED, /* by a debugger, so its clocks must stay the real ones */
};

struct model {
	const struct tree *tree;
	enum model_mode mode;
	struct vtime vtime;
	struct timers timers;
	struct world world;
	struct border border;
	struct locks locks;
	struct waits waits;
	struct wakers wakers;
	struct mail mail;
	struct ids ids;
	struct pins pins; /* the scheduler opens them, if it pins */
	struct risks risks;
	struct generator generator;
	uint64_t cpus; /* that the program sees; 0 for as many as there are */
	bool affinity_was_set;
	bool has_reached_out; /* to something that outlasts it and is no file, such as a queue */
	bool is_recorded; /* so a signal from outside becomes a line, and is no risk */

	unsigned int current; /* runs now, or ran last */
	bool has_woken_inside; /* the latest advance has woken or made a thread, as it will in any run */
	bool has_closed_many; /* descriptors, since all was last quiet */
	struct ibudget_registers registers; /* of the latest request */
	struct ibudget_readings readings; /* likewise */
	uint64_t readings_seen; /* how many the module has answered */
	int signal; /* the latest from outside */
	bool has_had_visitor; /* that, or a wake-up from outside where there might have been none */
	const struct thread *woken; /* from outside, since all was last quiet; or NULL */
	const struct thread *may_have_raised; /* SIGIO for itself, in a recorded call; or NULL */
	bool is_out_of_order; /* a debugger has made blocked threads queue again */
	uint64_t idle; /* real nanoseconds with no thread able to run, in all */
	uint64_t silence; /* of waiting in vain for the outside world, in a row */
};

/* T1 has its id by now. @setup must outlast the model. */
void model_open(struct model *model, const struct tree *tree, const struct schedule *setup,
		enum model_mode mode);
/* Due before its rules are asked for. The @first_pid is 0 if the ids are real. */
void model_set_ids(struct model *model, const struct schedule *setup, pid_t first_pid);
void model_close(struct model *model);

/* Does it have the timers, the signals and the inputs of format 2? */
static inline bool model_is_whole(const struct model *model)
{
	return !model->vtime.is_counted;
}

/* For a thread in a timed wait. */
static inline uint64_t model_time_to(const struct model *model, const struct thread *thread)
{
	const struct timed_wait *timed = &wait_of(&model->waits, thread)->timed;

	return timed->is_set ? less(timed->deadline.at, vclock_now(&model->vtime, timed->clock)) :
			       0;
}

/* In decide.c: */

/* The calls that it has to see. */
struct ibudget_intercept model_rules(const struct model *model);
/* Decides the call that @thread is held in front of. Returns whether the rules have changed. */
bool model_decide(struct model *model, const struct thread *thread,
		  struct ibudget_request *request);

/* In model.c: */

/* Due before @thread goes on. Returns false if its latest call is to fail with EFAULT. */
bool model_finish_call(struct model *model, const struct thread *thread);
/* Could a handler have come to stand in front of the call that @thread is held at? */
bool model_may_have_signal(const struct model *model, const struct thread *thread);
/* Could @thread go on with no word from the model, but for model_fit_request()? */
bool model_is_idle_for(const struct model *model, const struct thread *thread);
/* Is a thread blocked that the outside world is expected to wake? */
bool model_awaits_outside(const struct model *model);
/* Would anyone notice if the run were killed now and made again, with its output so far left out? */
bool model_has_left_traces(const struct model *model);
/* Adds what any request for @thread needs. */
void model_fit_request(struct model *model, const struct thread *thread,
		       struct ibudget_request *request);
/* @thread is about to go on with @request. */
void model_note_advance(struct model *model, const struct thread *thread,
			struct ibudget_request *request);
/* Before the tree gets it: a hold behind a call whose input is late becomes a block. */
void model_recast(struct model *model, struct ibudget_event *event);
/* The tree has given @thread a new event. */
void model_note_event(struct model *model, const struct thread *thread);
/* For IBUDGET_EVENT_SIGNAL and IBUDGET_EVENT_QUIET. */
void model_note_news(struct model *model, const struct ibudget_event *event);
/* No thread could run for @time. */
void model_note_idle(struct model *model, uint64_t time, bool was_for_outside);
/* Can it carry out this line, on which no thread runs? */
bool model_can_take(const struct model *model, const struct turn *turn);
/* Does that. For a TURN_TIMEOUT it only moves the clock. */
void model_take(struct model *model, const struct turn *turn);

#endif
