// SPDX-License-Identifier: GPL-2.0
#include "base/log.h"
#include "base/number.h"
#include "base/random.h"
#include "search/reduce.h"

/* The number of tries depends on the run's length, so a reduction that has the time repeats. */
#define INSTRUCTIONS_TO_SPEND 20000000000ULL
#define MIN_TRIES 12
#define MAX_TRIES 400
#define MAX_FREE_STARTS 64
/* Saving on the way takes at most about one part in this many of the time. */
#define SAVING_SHARE 3

enum edit {
	EDIT_RUN_ON, /* the thread is not preempted, and so does its later work earlier */
	EDIT_WAIT, /* the slice is dropped, and so its work is done later */
	EDIT_JOIN, /* the thread goes on to where its next slice ends */
	EDIT_CUT, /* the rest is the plain schedule, after the thread that took over has blocked */
	NR_EDITS,
	EDIT_SPARE, /* a signal is not sent */
};

struct attempt {
	const struct subject *subject;
	const struct outcome *base;
	enum edit kind;
	size_t first, count; /* among the preemptions, or the signals */
	uint64_t allowance;
};

struct fresh_start {
	const struct subject *subject;
	uint64_t seed;
	struct aims aims;
};

/* Takes the thread's next slice out, and gives this one its end. */
static void join_next(GArray *slices, size_t index)
{
	struct slice *at = (struct slice *)slices->data;

	for (size_t i = index + 1; i < slices->len; i++) {
		if (at[i].thread == at[index].thread && at[i].end.kind != SWITCH_TIMEOUT) {
			at[i].thread = 0;
			at[index].end = at[i].end;
			at[index].signal = at[i].signal.number ? at[i].signal : at[index].signal;
			return;
		}
	}
	at[index].end = (struct switch_point){ .kind = SWITCH_BLOCK };
}

static GArray *without_signal(GArray *slices, size_t index)
{
	array_for_each(struct slice, slice, slices) {
		if (slice->signal.number && !index--)
			slice->signal = (struct interrupt){ 0 };
	}
	return slices;
}

static GArray *edit(const struct attempt *attempt)
{
	const struct decisions *decisions = &attempt->base->decisions;
	GArray *slices = decisions_copy(decisions);
	size_t preemption = 0;

	if (attempt->kind == EDIT_SPARE)
		return without_signal(slices, attempt->first);
	for (size_t i = 0; i < slices->len; i++) {
		struct slice *slice = &g_array_index(slices, struct slice, i);

		if (!decisions_preempts_at(decisions, i) ||
		    preemption++ - attempt->first >= attempt->count || !slice->thread)
			continue;
		if (attempt->kind == EDIT_WAIT)
			slice->thread = 0;
		else if (attempt->kind == EDIT_JOIN)
			join_next(slices, i);
		else
			slice->end = (struct switch_point){ .kind = SWITCH_BLOCK };
		if (attempt->kind == EDIT_CUT)
			g_array_set_size(slices, i + 1);
	}
	return slices;
}

static void do_attempt(struct worker *worker, const void *context)
{
	const struct attempt *attempt = context;
	struct trial trial;

	worker->outcome->watch = attempt->base->watch;
	trial_begin(&trial, attempt->subject, NULL, worker);
	trial.now.allowance = attempt->allowance;
	trial_play(&trial, policy_replay(edit(attempt)));
	trial_end(&trial);
}

/* Editing can get stuck on a failure that needs more preemptions than another of its kind. */
static void start_afresh(struct worker *worker, const void *context)
{
	const struct fresh_start *fresh = context;
	struct search_policy *policy =
		policy_bounded(fresh->seed, &fresh->aims, &worker->outcome->watch);
	struct trial trial;

	trial_begin(&trial, fresh->subject, NULL, worker);
	trial_play(&trial, policy);
	trial_end(&trial);
}

struct reduction {
	struct search *search;
	struct finding *finding;
	struct worker *best, *spare;
	size_t preemptions;
	uint64_t tries_left;
	uint64_t random;
	double deadline, next_save;
	bool is_saved; /* the best */
};

static void save(struct reduction *r)
{
	double start = monotonic_seconds();

	if (!r->is_saved)
		finding_replace(r->finding, r->best->outcome);
	r->is_saved = true;
	r->next_save = start + SAVING_SHARE * (monotonic_seconds() - start);
}

static bool is_better(const struct reduction *r, const struct outcome *new)
{
	const struct outcome *old = r->best->outcome;
	size_t now = decisions_preemptions(&new->decisions) + decisions_signals(&new->decisions);
	size_t before = r->preemptions + decisions_signals(&old->decisions);

	return ending_is(new->ending, old->ending) && new->delay <= r->search->subject.max_delay &&
	       (now < before || (now == before && old->delay && !new->delay));
}

static bool improves(struct reduction *r, job_fn *job, const void *context)
{
	struct worker *tried = r->spare;
	double now = monotonic_seconds();

	if (now >= r->deadline || pool_is_stopped(&r->search->pool))
		r->tries_left = 0;
	if (!r->tries_left)
		return false;
	if (!r->is_saved && now >= r->next_save)
		save(r);
	r->tries_left--;
	log_progress("run %s fails, and is in %s; reducing %zu preemptions",
		     GROUPED(r->finding->run), r->finding->path, r->preemptions);
	if (!pool_run(&r->search->pool, tried, job, context, r->deadline - monotonic_seconds()) ||
	    !is_better(r, tried->outcome))
		return false;
	r->preemptions = decisions_preemptions(&tried->outcome->decisions);
	r->spare = r->best;
	r->best = tried;
	r->is_saved = false;
	return true;
}

/* A failure that needs no early timeout should not be blamed on one. */
static void try_without_delay(struct reduction *r)
{
	if (r->best->outcome->delay)
		improves(r, do_attempt,
			 &(struct attempt){ .subject = &r->search->subject,
					    .base = r->best->outcome });
}

static void try_without_signals(struct reduction *r)
{
	const struct subject *subject = &r->search->subject;

	for (size_t i = decisions_signals(&r->best->outcome->decisions); i--;)
		improves(r, do_attempt,
			 &(struct attempt){ subject, r->best->outcome, EDIT_SPARE, i, 1,
					    subject->max_delay });
}

/* Returns whether any preemption has gone. */
static bool sweep(struct reduction *r, size_t size)
{
	size_t before = r->preemptions;

	for (size_t end = r->preemptions; end && r->tries_left;) {
		size_t first = end - MIN(end, size);
		const struct subject *subject = &r->search->subject;
		struct attempt attempt = { subject, r->best->outcome, 0,
					   first,   end - first,      subject->max_delay };

		while (attempt.kind < NR_EDITS && !improves(r, do_attempt, &attempt))
			attempt.kind++;
		end = MIN(first, r->preemptions);
	}
	return r->preemptions < before;
}

static bool improves_afresh(struct reduction *r, struct aims aims)
{
	struct fresh_start fresh = { &r->search->subject, random_next(&r->random), aims };

	return improves(r, start_afresh, &fresh);
}

/* A long run has too few tries for editing. One preemption at one of its few sites often does. */
static void try_each_watched_site(struct reduction *r)
{
	struct watch watch = r->best->outcome->watch;

	for (unsigned int i = 0; r->preemptions > 1 && i < watch.count; i++)
		improves_afresh(r, (struct aims){ 1, { { SWITCH_SITE, watch.pcs[i], 1 } } });
}

/* The order in which threads follow those that block may be enough. */
static void try_without_preemption(struct reduction *r)
{
	uint64_t threads = r->best->outcome->nr_threads;

	for (uint64_t i = MIN(threads * threads, MAX_FREE_STARTS); i && r->preemptions; i--)
		improves_afresh(r, (struct aims){ 0 });
}

/* Half are where the failure has a preemption now. The rest are an early stop anywhere. */
static struct switch_point choose_aim(struct reduction *r)
{
	const struct decisions *decisions = &r->best->outcome->decisions;
	const struct race_sites *sites = &r->search->sites;
	uint64_t site = random_below(&r->random, sites->count + 1), seen = 0;
	struct switch_point aim = { SWITCH_WAKE, 0, 1 };

	if (site < sites->count)
		aim = (struct switch_point){ SWITCH_SITE, sites->at[site].pc, 1 };
	while (!random_below(&r->random, 3))
		aim.ordinal++;
	for (size_t i = random_below(&r->random, 2) ? decisions->count : 0; i--;) {
		struct switch_point end = decisions->at[i].end;

		if (decisions_preempts_at(decisions, i) && end.kind != SWITCH_COUNT &&
		    end.kind != SWITCH_NONE && !random_below(&r->random, ++seen))
			aim = end;
	}
	return aim;
}

static void try_with_fewer(struct reduction *r)
{
	while (r->preemptions > 1 && r->tries_left) {
		size_t count =
			1 + random_below(&r->random, MIN(r->preemptions - 1, FULL_SPEED_POINTS));
		struct aims aims = { 0 };

		while (aims.count < count)
			aims.at[aims.count++] = choose_aim(r);
		if (improves_afresh(r, aims))
			sweep(r, 1);
	}
}

struct worker *reduce(struct finding *finding, struct worker *failed, double seconds)
{
	uint64_t affordable = INSTRUCTIONS_TO_SPEND / (failed->outcome->measure.cost + 1);
	struct reduction r = {
		.search = finding->search,
		.finding = finding,
		.best = failed,
		.spare = pool_add(&finding->search->pool),
		.preemptions = decisions_preemptions(&failed->outcome->decisions),
		.tries_left = MIN(MAX(affordable, MIN_TRIES), MAX_TRIES),
		.deadline = monotonic_seconds() + seconds,
		.is_saved = true,
	};
	bool is_short = measure_is_short(&r.search->plain);

	try_without_signals(&r);
	if (!is_short)
		try_each_watched_site(&r);
	for (size_t size = r.preemptions / 2; size > 1; size = MIN(size, r.preemptions) / 2)
		sweep(&r, size);
	while (sweep(&r, 1) || (r.preemptions > 1 && sweep(&r, 2)))
		;
	if (is_short)
		try_without_preemption(&r);
	try_without_delay(&r);
	try_with_fewer(&r);
	try_without_delay(&r);
	save(&r);
	return r.best;
}
