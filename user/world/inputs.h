/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What comes from outside. A recording lets each such call run, and keeps its result and what it has
 * stored. A replay gives those back, and the call does not run.
 */
#ifndef IBUDGET_WORLD_INPUTS_H
#define IBUDGET_WORLD_INPUTS_H

#include "format/schedule.h"
#include "world/entries.h"
#include "world/questions.h"
#include "world/risks.h"

/* A thread's latest question. */
struct exchange {
	enum {
		EXCHANGE_NONE,
		EXCHANGE_KEPT, /* it runs, to be recorded */
		EXCHANGE_GIVEN, /* it has its recorded result */
		EXCHANGE_LATE, /* too, but counts as blocked until the schedule next runs it */
		EXCHANGE_PARKED, /* only a signal or a timeout has ended it */
		EXCHANGE_ENDLESS, /* nothing has */
	} state;
	struct question question;
	struct entry entry;
	char *name;
	GArray *spans;
	bool has_blocked;

	bool has_ahead, is_live; /* the latter: its minor questions go to the kernel */
	struct entry ahead;
	char *name_ahead;
};

struct inputs {
	struct journal *journal; /* or NULL */
	struct risks *risks;
	bool is_partial;
	bool are_minors_live; /* since files have changed */
	uint64_t echoes; /* calls on descriptors that a replay really writes to, so far */
	uint64_t mute_echoes; /* may be set: so many of those an earlier try has made */
	bool has_reopened_output;
	GArray *exchanges; /* by thread */
};

void inputs_open(struct inputs *inputs, const struct schedule *setup, struct risks *risks);
void inputs_close(struct inputs *inputs);

static inline bool inputs_are_kept(const struct inputs *inputs)
{
	return inputs->journal && inputs->journal->is_written;
}

static inline bool inputs_are_given(const struct inputs *inputs)
{
	return inputs->journal && !inputs->journal->is_written;
}

/* It lasts until that of a later thread is asked for. */
static inline struct exchange *exchange_of(const struct inputs *inputs, const struct thread *thread)
{
	return array_at(inputs->exchanges, struct exchange, thread->event.thread);
}

/* In a recording. The first is due in front of the call, or for a USE_FACT behind it. */
void inputs_begin(struct inputs *inputs, const struct call *call, struct question question);
void inputs_keep_block(struct inputs *inputs, const struct call *call);
/* The exchange's entry says what the call has made. */
void inputs_keep(struct inputs *inputs, const struct call *call, long result, bool is_cut);

/* In a replay: the entry that would answer the thread's next question if that is minor, or NULL. */
const struct entry *inputs_peek(struct inputs *inputs, const struct thread *thread);
/* Finds the answer, and sets the exchange's state. If there is none, it may set the run's error. */
bool inputs_find(struct inputs *inputs, const struct call *call, struct question question);
/* Stores what the call has stored, or unless @stores passes over it. */
void inputs_give(struct inputs *inputs, const struct call *call, bool stores);

#endif
