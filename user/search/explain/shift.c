// SPDX-License-Identifier: GPL-2.0
#include <sys/mman.h>

#include "arch/arch.h"
#include "base/error.h"
#include "base/file.h"
#include "search/explain/pacer.h"
#include "search/explain/shift.h"

/* From the anchor. */
#define MOST_STEPS_TO_PIVOT 40000
/* Behind an arrival at the pivot's pc with other registers, in search of a better one. */
#define STEPS_OF_DOUBT 20000
#define STEPS_FOR_HINTS 300

/* What a job tells the search. */
struct tidings {
	struct approach approach;
	struct contact opening, closing;
	bool has_arrived;
};

struct mover;

struct errand {
	const struct approach *approach;
	/* Takes the thread on from its anchor. Returns whether the run is to go on. */
	bool (*drive)(struct mover *mover);
	int64_t first, last; /* offsets */
	struct tidings *tidings;
};

struct mover {
	struct search_policy policy;
	struct search_policy *inner;
	const struct errand *errand;
	const struct pivot *pivot;
	struct trial trial;
	struct pacer pacer;
	const struct thread *thread;
	uint64_t start, anchor; /* the thread's counts */
	GArray *rest; /* the slices behind the pivot, until @inner has them */
	uint64_t wake_ups;
	size_t likeness; /* of the best match for the pivot so far */
	GArray *landings; /* while it seeks that: the steps at which a window may well end */
	bool has_seen_enough;
};

/* The thread's later slices end at arrivals that the switches count, and they have not seen this. */
static void pass(struct mover *m, enum switch_kind kind, uint64_t pc)
{
	array_for_each(struct slice, slice, m->rest) {
		if (slice->thread == m->pivot->thread && slice->end.kind == kind &&
		    (kind != SWITCH_SITE || slice->end.pc == pc))
			slice->end.ordinal = less(slice->end.ordinal, 1);
	}
}

/* A register may hold an id that differs from run to run, so the likest arrival is the pivot. */
static void compare(struct mover *m, const struct ibudget_record *record)
{
	struct approach *found = &m->errand->tidings->approach;
	const __u64 *regs = ibudget_record_regs(record);
	size_t likeness = 1;

	for (size_t i = 0; i < arch_nr_general_registers; i++)
		likeness += regs[arch_general_registers[i]] ==
			    m->pivot->event.regs[arch_general_registers[i]];
	if (likeness <= m->likeness)
		return;
	m->likeness = likeness;
	found->base = m->pacer.steps;
	found->room = m->pacer.steps - m->pacer.unbroken_from;
	found->is_whole_turn = m->anchor == m->start && !found->is_by_points;
	if (likeness > arch_nr_general_registers) {
		m->pacer.ahead = NO_STEP;
		m->pacer.halt = m->pacer.steps + STEPS_FOR_HINTS;
	}
}

static void note_landing(struct mover *m, const struct ibudget_record *record)
{
	struct behaviour behaviour = arch_behaviour(record);

	if (behaviour.is_atomic || behaviour.flow == FLOW_SYSCALL ||
	    (behaviour.nr_accesses && behaviour.flow != FLOW_CALL &&
	     race_sites_find(&m->pivot->search->sites, record->pc)))
		g_array_append_val(m->landings, m->pacer.steps);
}

static void take_hints(const GArray *landings, struct approach *found)
{
	const uint64_t *steps = (const uint64_t *)landings->data;
	size_t first = 0;

	while (first < landings->len && steps[first] < found->base)
		first++;
	for (size_t i = 0; i < NR_HINTS; i++) {
		found->hints_back[i] =
			i < first ? (int64_t)(found->base - steps[first - 1 - i] - 1) : -1;
		found->hints_forth[i] =
			first + i < landings->len ? (int64_t)(steps[first + i] - found->base) : -1;
	}
}

static void visit(void *context, const struct ibudget_record *record)
{
	struct mover *m = context;

	if (m->pacer.steps && watch_index(&m->pivot->failure->watch, record->pc) >= 0)
		pass(m, SWITCH_SITE, record->pc);
	if (m->landings)
		note_landing(m, record);
	if (m->landings && record->pc == m->pivot->event.pc)
		compare(m, record);
	if (!m->landings && m->pacer.steps >= m->errand->approach->base)
		m->pacer.ahead = NO_STEP;
}

static bool is_at_halt(const struct mover *m)
{
	return m->thread->state == THREAD_RUNNABLE && m->pacer.steps == m->pacer.halt &&
	       pacer_would_step(&m->pacer, m->thread);
}

static bool has_sought_enough(const struct mover *m)
{
	const struct approach *found = &m->errand->tidings->approach;

	if (m->pacer.steps >= m->pacer.halt || m->thread->event.calls > m->pivot->event.calls + 1)
		return true;
	if (!found->is_by_points)
		return m->pacer.steps >= MOST_STEPS_TO_PIVOT;
	return m->likeness && m->pacer.steps > found->base + STEPS_OF_DOUBT;
}

static bool is_done(void *context)
{
	struct mover *m = context;
	const struct tree *tree = &m->trial.player.target.tree;

	if (tree->wake_ups != m->wake_ups)
		pass(m, SWITCH_WAKE, 0);
	m->wake_ups = tree->wake_ups;
	return m->landings ? has_sought_enough(m) : is_at_halt(m) || m->pacer.steps > m->pacer.halt;
}

/* Returns whether the thread is held in front of that step. */
static bool step_to(struct mover *m, uint64_t step)
{
	m->pacer.halt = step;
	m->wake_ups = m->trial.player.target.tree.wake_ups;
	if (!is_at_halt(m) && m->thread->state == THREAD_RUNNABLE)
		pacer_run(&m->pacer,
			  &(struct turn){ TURN_UNTIL_BLOCK, .thread = m->pivot->thread });
	return is_at_halt(m);
}

static bool move_to(struct mover *m, int64_t offset)
{
	return step_to(m, m->errand->approach->base + offset);
}

static bool seek(struct mover *m)
{
	m->landings = array_new(uint64_t);
	step_to(m, NO_STEP);
	take_hints(m->landings, &m->errand->tidings->approach);
	g_clear_pointer(&m->landings, g_array_unref);
	m->errand->tidings->has_arrived = m->likeness;
	return false;
}

static bool preempt(struct mover *m)
{
	m->errand->tidings->has_arrived = move_to(m, m->errand->first);
	if (m->pacer.steps)
		pass(m, SWITCH_SITE, m->thread->event.pc);
	return m->errand->tidings->has_arrived;
}

/* Its notes are the first place, the last, and the access there. */
static bool look(struct mover *m)
{
	const struct errand *errand = m->errand;
	struct tidings *tidings = errand->tidings;
	json_auto_t *notes = json_array();

	if (-errand->first < (int64_t)errand->approach->room && move_to(m, errand->first - 1))
		tidings->opening = contact_ahead(m->thread);
	if (!move_to(m, errand->first))
		return false;
	json_array_append_new(notes, pivot_describe(&m->trial, m->thread));
	if (!move_to(m, errand->last))
		return false;
	json_array_append_new(notes, pivot_describe(&m->trial, m->thread));
	tidings->closing = contact_ahead(m->thread);
	if (tidings->closing.size) {
		json_t *access = contact_describe(&m->trial, &tidings->closing);

		if (move_to(m, errand->last + 1))
			contact_complete(&m->trial, &tidings->closing, access);
		json_array_append_new(notes, access);
	}
	json_dumpfd(notes, m->trial.worker->notes, 0);
	return false;
}

static bool is_on_its_way(const struct mover *m, unsigned int thread)
{
	return m->rest && thread == m->pivot->thread &&
	       m->trial.outcome->decisions.count >= m->pivot->slice;
}

static unsigned int pick(struct search_policy *policy, const struct situation *now)
{
	struct mover *m = (struct mover *)policy;
	unsigned int thread = m->inner->pick(m->inner, now);
	GError **error = m->trial.player.target.error;

	m->thread = tree_thread(now->model->tree, thread);
	if (!is_on_its_way(m, thread) || m->thread->state != THREAD_RUNNABLE ||
	    m->thread->count < m->anchor)
		return thread;
	if (!m->errand->drive(m)) {
		m->has_seen_enough = !*error;
		diverge(error, "the rest of this run is of no use");
		return thread;
	}
	m->inner->free(m->inner);
	m->inner = policy_replay(g_steal_pointer(&m->rest));
	return m->inner->pick(m->inner, now);
}

static uint64_t limit(struct search_policy *policy, const struct thread *thread)
{
	struct mover *m = (struct mover *)policy;
	uint64_t count = m->inner->limit(m->inner, thread);

	return is_on_its_way(m, thread->event.thread) ? MIN(count, m->anchor) : count;
}

static void stopped(struct search_policy *policy, const struct situation *now, unsigned int thread,
		    struct switch_point point)
{
	struct mover *m = (struct mover *)policy;

	m->inner->stopped(m->inner, now, thread, point);
}

static void free_policy(struct search_policy *policy)
{
	struct mover *m = (struct mover *)policy;

	m->inner->free(m->inner);
	g_clear_pointer(&m->rest, g_array_unref);
}

static void place_anchor(struct mover *m)
{
	const struct slice *slices = m->pivot->failure->decisions.at;

	for (size_t i = 0; i < m->pivot->slice; i++)
		m->start += slices[i].thread == m->pivot->thread ? slices[i].count : 0;
	m->anchor = m->start + less(slices[m->pivot->slice].count, m->errand->approach->reach);
}

static void do_errand(struct worker *worker, const void *context)
{
	const struct errand *errand = context;
	const struct pivot *pivot = errand->approach->pivot;
	const struct decisions *decisions = &pivot->failure->decisions;
	struct mover m = {
		.policy = { .pick = pick, .limit = limit, .stopped = stopped, .free = free_policy },
		.inner = policy_replay(decisions_copy(decisions)),
		.errand = errand,
		.pivot = pivot,
		.pacer = { pivot, &m.trial.player.runner, visit, .is_done = is_done, .context = &m,
			   .ahead = errand->approach->is_by_points ? 0 : NO_STEP },
		.rest = g_array_remove_range(decisions_copy(decisions), 0, pivot->slice + 1),
	};

	*errand->tidings = (struct tidings){ .approach = *errand->approach };
	place_anchor(&m);
	worker->outcome->watch = pivot->failure->watch;
	trial_begin(&m.trial, &pivot->search->subject, NULL, worker);
	trial_play(&m.trial, &m.policy);
	trial_end(&m.trial);
	if (m.has_seen_enough && !error_is_fatal(*worker->error))
		g_clear_error(worker->error);
}

/* Returns whether it has been done. With @notes, that gets the job's. */
static bool run_errand(struct errand errand, struct tidings *tidings, json_t **notes)
{
	const struct pivot *pivot = errand.approach->pivot;
	bool is_done;

	errand.tidings = shared_memory(sizeof(*tidings));
	if (notes)
		*notes = pivot_ask(pivot, do_errand, &errand);
	is_done = notes ? *notes != NULL : pivot_run(pivot, do_errand, &errand);
	*tidings = *errand.tidings;
	munmap(errand.tidings, sizeof(*tidings));
	return is_done;
}

bool shift_find_approach(struct approach *approach)
{
	struct tidings tidings;
	struct errand errand = { approach, .drive = seek };

	for (int by_points = 0; by_points <= 1; by_points++) {
		approach->is_by_points = by_points;
		if (!run_errand(errand, &tidings, NULL))
			return false;
		if (tidings.has_arrived) {
			*approach = tidings.approach;
			return true;
		}
	}
	return false;
}

enum shifted shift_try(const struct approach *approach, int64_t offset)
{
	const struct search *search = approach->pivot->search;
	const struct outcome *outcome = search->spare->outcome;
	struct errand errand = { approach, preempt, .first = offset };
	struct tidings tidings;

	if (!run_errand(errand, &tidings, NULL))
		return SHIFT_UNKNOWN;
	return tidings.has_arrived &&
			       ending_is(outcome->ending, approach->pivot->failure->ending) &&
			       outcome->delay <= search->subject.max_delay ?
		       SHIFT_FAILS :
		       SHIFT_DIFFERS;
}

struct edges shift_look_at(const struct approach *approach, int64_t first, int64_t last)
{
	struct errand errand = { approach, look, first, .last = last };
	json_auto_t *notes = NULL;
	struct tidings tidings;

	if (!run_errand(errand, &tidings, &notes))
		return (struct edges){ 0 };
	return (struct edges){ tidings.opening, tidings.closing,
			       json_incref(json_array_get(notes, 0)),
			       json_incref(json_array_get(notes, 1)),
			       json_incref(json_array_get(notes, 2)) };
}

void edges_free(struct edges *edges)
{
	json_decref(edges->first);
	json_decref(edges->last);
	json_decref(edges->closing_access);
}
