// SPDX-License-Identifier: GPL-2.0
#include <sys/mman.h>

#include "base/file.h"
#include "race/identity.h"
#include "search/explain/clashes.h"
#include "search/explain/pacer.h"
#include "search/explain/sides.h"

#define NR_SIDES 4
#define REACH 2000 /* in front of the pivot, in the thread's count */
#define STEPS_BEFORE 40000
#define STEPS_OF_A_TURN 30000 /* of another thread's */
#define STEPS_DURING 100000
#define STEPS_AFTER 2000 /* beyond the window */

struct inquiry {
	const struct pivot *pivot;
	const struct window *window;
	struct sighted *sides; /* by their steps, up to one with no size; shared with the search */
	bool describes; /* those, which an earlier run has found */
};

struct watcher {
	const struct inquiry *inquiry;
	struct trial trial;
	struct script script;
	struct pacer pacer;
	enum phase phase;

	/* For finding them: */
	struct layout layout;
	struct clashes clashes;
	/* For describing them: */
	const struct sighted *next;
	json_t *description; /* of that, once its thread is in front of it */
	json_t *descriptions;
};

static void note(struct watcher *w, const struct contact *contact, enum phase phase)
{
	struct sighted access = { *contact, phase, w->pacer.steps,
				  layout_identity(&w->layout, contact->address),
				  layout_owner(&w->layout, contact->pc) != OWNER_USER };

	clashes_add(&w->clashes, &access);
}

static void visit(void *context, const struct ibudget_record *record)
{
	struct watcher *w = context;
	struct contact contacts[MAX_ACCESSES];

	if (w->inquiry->describes)
		return;
	for (size_t i = contacts_of(record, ibudget_record_regs(record), contacts); i--;)
		note(w, &contacts[i], w->phase);
}

static void add_description(struct watcher *w, json_t *description, enum phase phase)
{
	static const char *const names[] = { "before", "during", "after", "pending" };

	json_object_set_new(description, "when", json_string(names[phase]));
	json_array_append_new(w->descriptions, description);
}

static void look(void *context, const struct thread *thread)
{
	struct watcher *w = context;
	const struct contact *contact = &w->next->contact;

	if (w->inquiry->describes && !w->description && w->pacer.steps == w->next->step &&
	    thread->event.thread == contact->thread && thread->event.pc == contact->pc)
		w->description = contact_describe(&w->trial, contact);
	w->pacer.halt = contact->size ? w->next->step + !!w->description : NO_STEP;
}

static bool is_done(void *context)
{
	struct watcher *w = context;

	for (; w->next->contact.size && w->pacer.steps > w->next->step; w->next++) {
		if (!w->description)
			continue;
		contact_complete(&w->trial, &w->next->contact, w->description);
		add_description(w, g_steal_pointer(&w->description), w->next->phase);
	}
	if (w->inquiry->describes)
		return !w->next->contact.size;
	return w->phase == PHASE_AFTER && !w->pacer.ahead;
}

/* The script's next slice. */
static bool play(struct watcher *w, enum phase when, uint64_t steps)
{
	const struct slice *slice = &w->script.decisions->at[w->script.slice];
	const struct tree *tree = &w->trial.player.target.tree;
	const struct thread *thread = tree_thread(tree, slice->thread);

	if (!thread)
		return false;
	if (!w->inquiry->describes && (when != PHASE_DURING || tree->nr_processes > 1))
		layout_read(&w->layout, thread->leader, thread->event.tid);
	w->phase = when;
	w->pacer.ahead = steps;
	do {
		if (!script_next(&w->script) || !pacer_run(&w->pacer, &w->script.turn) ||
		    *w->trial.player.target.error)
			return false;
	} while (!w->script.ends_slice);
	return true;
}

static bool is_others_turn(const struct watcher *w)
{
	const struct slice *slice = &w->script.decisions->at[w->script.slice];

	return w->script.slice < w->script.decisions->count &&
	       slice->thread != w->inquiry->pivot->thread;
}

static void watch(struct watcher *w)
{
	const struct pivot *pivot = w->inquiry->pivot;
	const struct window *window = w->inquiry->window;
	uint64_t last_step;

	w->pacer.from_count = less(pivot->count, MAX(REACH, window->approach.reach));
	if (!pivot_play(&w->trial, &w->script, pivot->slice) ||
	    !play(w, PHASE_BEFORE, window->approach.is_by_points ? 0 : STEPS_BEFORE))
		return;
	if (!w->inquiry->describes && window->edges.closing_access)
		note(w, &window->edges.closing, PHASE_PENDING);
	w->pacer.from_count = 0;
	last_step = w->pacer.steps + STEPS_DURING;
	while (is_others_turn(w)) {
		if (!play(w, PHASE_DURING, MIN(less(last_step, w->pacer.steps), STEPS_OF_A_TURN)))
			return;
	}
	if (w->script.slice < w->script.decisions->count)
		play(w, PHASE_AFTER, window->last + STEPS_AFTER);
}

static int by_step(const void *a, const void *b)
{
	const struct sighted *left = a, *right = b;

	return (left->step > right->step) - (left->step < right->step);
}

static void add_side(struct sighted *sides, const struct sighted *access)
{
	size_t count = 0;

	if (!access->contact.size || access->phase == PHASE_PENDING)
		return;
	for (; sides[count].contact.size; count++) {
		if (sides[count].step == access->step)
			return;
	}
	sides[count] = *access;
	qsort(sides, count + 1, sizeof(*sides), by_step);
}

/* A thread that the failure leaves no time to run on has its last access pending. */
static bool choose(const struct watcher *w)
{
	const struct window *window = w->inquiry->window;
	struct ending ending = w->inquiry->pivot->failure->ending;
	bool is_stuck = ending.kind == ENDING_DEADLOCK || ending.kind == ENDING_HANG;
	uint64_t opening = window->has_start ? window->edges.opening.address : 0;
	uint64_t closing = window->has_end ? window->edges.closing.address : 0;
	struct clash before = clashes_pick(&w->clashes, PHASE_BEFORE, opening, is_stuck);
	struct clash after =
		clashes_pick(&w->clashes, w->phase == PHASE_AFTER ? PHASE_AFTER : PHASE_PENDING,
			     closing, is_stuck);

	add_side(w->inquiry->sides, &before.own);
	add_side(w->inquiry->sides, &before.other);
	add_side(w->inquiry->sides, &after.other);
	add_side(w->inquiry->sides, &after.own);
	return after.own.phase == PHASE_PENDING;
}

/* Its notes are a list of descriptions: the pending one when it finds, and the others when it describes. */
static void do_inquiry(struct worker *worker, const void *context)
{
	const struct inquiry *inquiry = context;
	const struct pivot *pivot = inquiry->pivot;
	struct watcher w = {
		.inquiry = inquiry,
		.script = { &pivot->failure->decisions, .transcript = &pivot->failure->transcript },
		.pacer = { pivot, &w.trial.player.runner, visit, look, is_done, .context = &w },
		.clashes = clashes_new(),
		.next = inquiry->sides,
		.descriptions = json_array(),
	};

	if (trial_begin(&w.trial, &pivot->search->subject, NULL, worker))
		watch(&w);
	if (!*worker->error && !inquiry->describes && choose(&w))
		add_description(&w, json_copy(inquiry->window->edges.closing_access),
				PHASE_PENDING);
	json_dumpfd(w.descriptions, worker->notes, 0);
	trial_end(&w.trial);
	json_decref(w.description);
	json_decref(w.descriptions);
	clashes_free(&w.clashes);
	layout_free(&w.layout);
}

json_t *sides_find(const struct pivot *pivot, const struct window *window)
{
	size_t size = (NR_SIDES + 1) * sizeof(struct sighted);
	struct inquiry inquiry = { pivot, window, .sides = shared_memory(size) };
	json_auto_t *pending = pivot_ask(pivot, do_inquiry, &inquiry);
	json_t *accesses = NULL;

	inquiry.describes = true;
	if (pending && inquiry.sides->contact.size)
		accesses = pivot_ask(pivot, do_inquiry, &inquiry);
	if (accesses)
		json_array_extend(accesses, pending);
	munmap(inquiry.sides, size);
	return accesses ?: json_array();
}
