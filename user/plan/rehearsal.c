// SPDX-License-Identifier: GPL-2.0
#include "plan/rehearsal.h"

struct rehearsal {
	struct reading *reading;
	const struct stage *stage;
	int8_t *posts; /* of each deed */
	struct precedent precedent;

	struct contest *contest;
	uint16_t runnable[MAX_ACTORS];
	unsigned int nr_runnable;
	uint16_t queue[MAX_ACTORS]; /* those that wait for a lock, the earliest first */
	unsigned int nr_queued;
	bool is_waiting[MAX_ACTORS]; /* for a deed */
	bool *is_held; /* by variable */
};

static void list_passages(struct rehearsal *r)
{
	struct precedent *precedent = &r->precedent;

	for (unsigned int i = 0; i < r->reading->count; i++) {
		const struct cue *cue = &r->reading->cues[i];

		if (r->posts[i] == NO_POST || cue->arrival > MOST_HITS)
			continue;
		precedent->at[precedent->count++] =
			(struct passage){ cue->deed.thread, .post = r->posts[i] };
		precedent->most_hits = MAX(precedent->most_hits, cue->arrival);
	}
	memset(precedent->first, UINT8_MAX, sizeof(precedent->first));
	for (unsigned int i = precedent->count; i--;) {
		precedent->at[i].next = precedent->first[precedent->at[i].thread];
		precedent->first[precedent->at[i].thread] = i;
	}
}

struct rehearsal *rehearsal_new(struct reading *reading, const struct stage *stage)
{
	struct rehearsal *r = g_new0(struct rehearsal, 1);

	r->reading = reading;
	r->stage = stage;
	r->posts = g_new(int8_t, reading->count);
	r->is_held = g_new(bool, reading->nr_variables + 1);
	for (unsigned int i = 0; i < reading->count; i++) {
		const struct deed *deed = &reading->cues[i].deed;

		r->posts[i] =
			(int8_t)(deed->kind <= DEED_ARRIVE_INSIDE ? stage_post(stage, deed->what) :
								    NO_POST);
	}
	list_passages(r);
	return r;
}

const struct precedent *rehearsal_precedent(const struct rehearsal *r)
{
	return &r->precedent;
}

void rehearsal_free(struct rehearsal *r)
{
	g_free(r->is_held);
	g_free(r->posts);
	g_free(r);
}

static void make_runnable(struct rehearsal *r, unsigned int thread)
{
	contest_thread(r->contest, thread);
	r->runnable[r->nr_runnable++] = thread;
}

static const struct deed *next_deed(const struct rehearsal *r, unsigned int thread)
{
	unsigned int next = r->reading->actors[thread].next;

	return next == NO_DEED ? NULL : &r->reading->cues[next].deed;
}

static bool is_done(const struct rehearsal *r, uint64_t index)
{
	return r->reading->actors[r->reading->cues[index].deed.thread].next > index;
}

/* Returns whether that wakes a thread. */
static bool unlock(struct rehearsal *r, uint64_t variable)
{
	r->is_held[variable] = false;
	for (unsigned int i = 0; i < r->nr_queued; i++) {
		if (next_deed(r, r->queue[i])->what == variable) {
			make_runnable(r, r->queue[i]);
			memmove(&r->queue[i], &r->queue[i + 1],
				(--r->nr_queued - i) * sizeof(*r->queue));
			return true;
		}
	}
	return false;
}

/* Returns whether the thread was waiting for the deed that has just been done. */
static bool wake(struct rehearsal *r, unsigned int thread)
{
	if (!r->is_waiting[thread] || !is_done(r, next_deed(r, thread)->what))
		return false;
	r->is_waiting[thread] = false;
	reading_step(r->reading, thread);
	make_runnable(r, thread);
	return true;
}

/* Returns whether the deed ends at a switch point. */
static bool perform(struct rehearsal *r, unsigned int thread)
{
	unsigned int index = r->reading->actors[thread].next;
	const struct cue *cue = &r->reading->cues[index];
	enum stop stop = STOP_WAKE;
	bool stops = false;

	reading_step(r->reading, thread);
	switch (cue->deed.kind) {
	case DEED_ARRIVE:
	case DEED_ARRIVE_INSIDE:
		if (r->posts[index] == NO_POST || cue->arrival > r->contest->max_hits)
			return false;
		contest_arrive(r->contest, thread, r->posts[index], cue->arrival);
		return true;
	case DEED_YIELD:
		contest_spin(r->contest, thread);
		return true;
	case DEED_LOCK:
		r->is_held[cue->deed.what] = true;
		break;
	case DEED_UNLOCK:
		stops = unlock(r, cue->deed.what);
		break;
	case DEED_WAKE:
	case DEED_WAKE_BY_EXIT:
		stops = wake(r, cue->deed.what) && cue->deed.kind == DEED_WAKE;
		break;
	case DEED_SPAWN:
		make_runnable(r, cue->deed.what);
		stop = STOP_SPAWN;
		stops = true;
		break;
	case DEED_WAIT:
		stop = STOP_BLOCK;
		stops = !cue->deed.what;
		break;
	}
	if (stops)
		contest_stop(r->contest, thread, stop);
	return stops;
}

static bool blocks(struct rehearsal *r, unsigned int thread, const struct deed *deed)
{
	if (deed->kind == DEED_LOCK && r->is_held[deed->what])
		r->queue[r->nr_queued++] = thread;
	else if (deed->kind == DEED_WAIT && deed->what && !is_done(r, deed->what))
		r->is_waiting[thread] = true;
	else
		return false;
	contest_stop(r->contest, thread, STOP_BLOCK);
	return true;
}

/* To its next switch point. Returns whether it can run on from there. */
static bool run(struct rehearsal *r, unsigned int thread)
{
	const struct deed *deed;

	while ((deed = next_deed(r, thread))) {
		if (blocks(r, thread, deed))
			return false;
		if (perform(r, thread))
			return true;
	}
	contest_move(r->contest, thread);
	return false;
}

static unsigned int index_of_highest(const struct rehearsal *r)
{
	const struct contender *contenders = contest_thread(r->contest, 0);
	unsigned int best = 0;

	for (unsigned int i = 1; i < r->nr_runnable; i++) {
		if (contenders[r->runnable[i]].priority > contenders[r->runnable[best]].priority)
			best = i;
	}
	return best;
}

struct appraisal rehearse(struct rehearsal *r, const struct candidate *candidate, unsigned int use)
{
	r->contest =
		contest_begin(candidate->kind, r->stage, candidate->precedent, candidate->seed);
	r->nr_queued = 0;
	memset(r->is_waiting, 0, sizeof(r->is_waiting));
	memset(r->is_held, 0, r->reading->nr_variables);
	reading_begin(r->reading, use);
	make_runnable(r, 1);
	while (r->nr_runnable) {
		unsigned int i = index_of_highest(r);

		if (!run(r, r->runnable[i]))
			r->runnable[i] = r->runnable[--r->nr_runnable];
	}
	contest_free(r->contest);
	return reading_end(r->reading, r->nr_queued > 1);
}
