// SPDX-License-Identifier: GPL-2.0
/*
 * Run 1 is the plain schedule. Each later one depends only on the seed, its number and what
 * certain earlier runs have shown, and results are taken in order. So the number of jobs changes nothing.
 */
#include <math.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "base/error.h"
#include "base/log.h"
#include "base/number.h"
#include "base/random.h"
#include "plan/planner.h"
#include "race/scan.h"
#include "search/policy_priority.h"
#include "search/search.h"
#include "search/variation.h"
#include "target/first_pid.h"

#define PROGRESS_SECONDS 0.25
/* One run in so many tries this delay, whatever may count: a sleep(1) may stand in for a lock. */
#define LONG_DELAY (3 * NS_PER_SECOND)
#define LONG_DELAY_INTERVAL 3
#define HANG_FACTOR 10
/* The limit of the later runs, from the plain one. Spinning through a sleep takes its time. */
#define LIMIT_FACTOR 10
#define LIMIT_EXTRA 100000000ULL
/* Longer than a loop is left to keep others waiting. */
#define BUSY_EXTRA (30 * NS_PER_SECOND)
#define LIMIT_OF_A_REPORT 4000000000ULL /* on top of that */
#define MAX_SPUN_TIME 3000000000ULL

struct repeat {
	const struct search *search;
	const struct outcome *model; /* NULL for the plain schedule */
};

static uint64_t seed_of(const struct search *search, uint64_t run)
{
	return random_mix(random_mix(search->seed) + run);
}

/* Programs name files by their pid, so each run has another. Run 0 is the plain schedule's repeat. */
static struct subject subject_of(const struct search *search, uint64_t run)
{
	struct subject subject = search->subject;

	subject.first_pid =
		search->pins_ids ? first_pid_for(random_mix(search->seed) / 2 + run) : 0;
	return subject;
}

/* Makes the run that has just been started. */
static void do_run(struct worker *worker, const void *context)
{
	const struct search *search = context;
	uint64_t run = search->started;
	uint64_t seed = seed_of(search, run);
	bool profiles = planner_profiles(search->planner, run);
	struct outcome *outcome = worker->outcome;
	struct subject subject = subject_of(search, run);
	struct search_policy *policy;
	struct trial trial;

	/* With no counter, only steps can show whether the program is a short one. */
	outcome->watch = (struct watch){ .is_stepped = run == 1 };
	outcome->story.count = 0;
	policy = run == 1 ? policy_replay(array_new(struct slice)) :
			    policy_of_plan(search->plan, &search->plain, profiles, &outcome->watch);
	if (trial_begin(&trial, &subject, NULL, worker) && profiles)
		trial.switches.scan = race_scan_begin(&trial.player.target, ~seed,
						      run > 1 && measure_is_short(&search->plain));
	if (trial.switches.scan)
		race_scan_ask_for_story(trial.switches.scan, planner_sites(search->planner),
					&outcome->story);
	trial.hurries_spinners = !search->has_busy_spinners;
	if (run % LONG_DELAY_INTERVAL == 0)
		trial.now.allowance = MAX(trial.now.allowance, LONG_DELAY);
	trial_play(&trial, variation_of(&trial, run, seed, policy));
	trial_end(&trial);
}

/* More sites than there are breakpoints are watched by stepping, and counts need none of that. */
static void name_points_by_counts(GArray *slices, unsigned int nr_threads)
{
	uint64_t *counts = g_new0(uint64_t, nr_threads + 1);

	array_for_each(struct slice, slice, slices) {
		counts[slice->thread] += slice->count;
		if (slice->end.kind == SWITCH_SITE || slice->end.kind == SWITCH_SPIN)
			slice->end = (struct switch_point){ SWITCH_COUNT, slice->end.pc,
							    counts[slice->thread] };
	}
	g_free(counts);
}

/* With no profile, and with no more delay than may count. */
static void do_again(struct worker *worker, const void *context)
{
	const struct repeat *repeat = context;
	const struct outcome *model = repeat->model;
	GArray *slices = model ? decisions_copy(&model->decisions) : array_new(struct slice);
	struct subject subject = subject_of(repeat->search, 0);
	struct trial trial;

	if (model)
		subject.first_pid = model->first_pid;
	worker->outcome->watch = model ? model->watch : (struct watch){ 0 };
	if (model && model->watch.count > FULL_SPEED_POINTS &&
	    repeat->search->clock == BY_INSTRUCTIONS &&
	    model->delay <= repeat->search->subject.max_delay) {
		name_points_by_counts(slices, model->nr_threads);
		worker->outcome->watch = (struct watch){ 0 };
	}
	trial_begin(&trial, &subject, NULL, worker);
	trial.hurries_spinners = !model && !repeat->search->has_busy_spinners;
	trial_play(&trial, policy_replay(slices));
	trial_end(&trial);
}

const struct outcome *search_repeat_plain(struct search *search)
{
	return pool_run(&search->pool, search->spare, do_again, &(struct repeat){ search, NULL },
			INFINITY) ?
		       search->spare->outcome :
		       NULL;
}

static void take_plain_run(struct search *search, const struct outcome *outcome)
{
	struct subject *subject = &search->subject;

	if (subject->from && !outcome->has_started && !outcome_is_failure(outcome))
		fail(search->pool.error,
		     "the program never came to %s; choose another place for --from",
		     subject->from);
	search->plain = outcome->measure;
	planner_set(search->planner, setting_of(search->method, &search->plain));
	search->pins_ids = outcome->first_pid;
	subject->loop = outcome->measure.loop;
	subject->outlook = outcome->had_visitor ? SIGNALS_UNLIKELY : SIGNALS_NONE;
	if (outcome_is_failure(outcome))
		return;
	subject->plain = &search->plain;
	subject->patience.time =
		MAX(HANG_TIME, HANG_FACTOR * MIN(search->plain.time, INT64_MAX / 8));
	if (!search->has_hang)
		subject->patience.idle = MAX(HANG_IDLE, HANG_FACTOR * search->plain.idle);
	if (search->has_limit)
		return;
	subject->limit = LIMIT_FACTOR * search->plain.cost + LIMIT_EXTRA +
			 MIN(search->plain.time, MAX_SPUN_TIME);
	subject->most_busy = LIMIT_FACTOR * search->plain.busy + BUSY_EXTRA;
}

static void take(struct search *search, const struct outcome *outcome)
{
	if (++search->runs == 1)
		take_plain_run(search, outcome);
	search->instructions += outcome->measure.instructions;
	search->nr_threads = MAX(search->nr_threads, outcome->nr_threads);
	if (*outcome->risk && !search->has_risk)
		log_warn("warning: %s; runs may not repeat", outcome->risk);
	search->has_risk |= *outcome->risk;
}

static bool is_out_of_time(const struct search *search)
{
	return search->max_seconds && monotonic_seconds() - search->start >= search->max_seconds;
}

static void show_progress(struct search *search)
{
	search->seconds = monotonic_seconds() - search->start;
	log_progress("run %s, %u sites, %.0f s", GROUPED(search->runs + 1), search->sites.count,
		     search->seconds);
}

static void start_runs(struct search *search)
{
	while (search->started < MIN(search->runs + search->jobs, search->max_runs) &&
	       planner_basis(search->planner, search->started + 1) <= search->runs &&
	       !(search->runs && ((search->nr_threads == 1 && !search->subject.has_signals) ||
				  is_out_of_time(search)))) {
		struct worker *worker = search->workers[search->started++ % search->jobs];

		if (search->started > 1)
			search->plan = planner_plan(search->planner, search->started,
						    seed_of(search, search->started));
		pool_start(&search->pool, worker, do_run, search);
	}
}

/* A run that has diverged leaves the search with no verdict. Any other error is the search's own. */
static bool check_worker(struct search *search, const struct worker *worker)
{
	const struct outcome *outcome = worker->outcome;

	if (!worker->wait_status)
		return true;
	if (outcome->error_code == ERROR_DIVERGED) {
		search->problem = g_strdup(outcome->error);
		return false;
	}
	/* It could not be started, and its output is that of an earlier run. */
	if (*search->pool.error)
		return false;
	search->broken = worker;
	if (WIFSIGNALED(worker->wait_status))
		return fail(
			search->pool.error,
			"a run was ended by signal %d, which was not the program's alone; check that it does not signal its group",
			WTERMSIG(worker->wait_status));
	if (outcome->error_code)
		return error_set(search->pool.error, outcome->error_code, "%s", outcome->error);
	return fail(search->pool.error, "ibudget failed in a run; see the output above");
}

/* Only run 1 is cut off by the time limit. Any other has the bounds that run 1 gives it. */
static bool await_run(struct search *search, struct worker *worker)
{
	while (!pool_wait(&search->pool, worker, PROGRESS_SECONDS)) {
		show_progress(search);
		if ((is_out_of_time(search) && !search->runs) || pool_is_stopped(&search->pool))
			return false;
	}
	show_progress(search);
	return check_worker(search, worker);
}

/*
 * A run that has failed after too long a delay is run again without. That takes its place if it
 * fails too, or in run 1, where only work that was taken for a spin can have caused the delay.
 * Going past the limit is no failure here, since that may be what a spin does without the delay.
 */
static bool reconsider(struct search *search, struct worker **slot)
{
	struct worker *first = *slot, *second = search->spare;
	uint64_t most = search->subject.max_delay;

	if (!outcome_is_failure(first->outcome) || first->outcome->delay <= most)
		return true;
	pool_start(&search->pool, second, do_again, &(struct repeat){ search, first->outcome });
	if (!await_run(search, second))
		return false;
	if (!search->runs)
		search->has_busy_spinners = true;
	if (!search->runs || ending_is(second->outcome->ending, first->outcome->ending) ||
	    (outcome_is_failure(second->outcome) && second->outcome->ending.kind != ENDING_NONE)) {
		*slot = second;
		search->spare = first;
	}
	return true;
}

static uint64_t errors_of(const struct worker *worker)
{
	struct stat file;

	return fstat(worker->err, &file) ? 0 : file.st_size;
}

/*
 * A sanitizer's report or a backtrace can take far longer than all of the plain run. So a run that
 * has had more to say on stderr by its limit is run again with a higher one. That stays if the run
 * then fails by itself, for those who reduce and replay it.
 */
static bool hear_out(struct search *search, struct worker **slot)
{
	struct worker *first = *slot, *second = search->spare;
	uint64_t limit = search->subject.limit;

	if (!search->runs)
		search->plain_errors = errors_of(first);
	if (first->outcome->ending.kind != ENDING_NONE || search->has_limit ||
	    errors_of(first) <= search->plain_errors ||
	    first->outcome->delay > search->subject.max_delay)
		return true;
	search->subject.limit = plus(limit, LIMIT_OF_A_REPORT);
	pool_start(&search->pool, second, do_again, &(struct repeat){ search, first->outcome });
	if (!await_run(search, second))
		return false;
	if (!outcome_is_failure(second->outcome) || second->outcome->ending.kind == ENDING_NONE) {
		search->subject.limit = limit;
		return true;
	}
	*slot = second;
	search->spare = first;
	return true;
}

void search_begin(struct search *search)
{
	search->subject.outlook = SIGNALS_UNLIKELY;
	search->subject.most_busy = MAX(search->subject.limit, 2 * NS_PER_SECOND);
	search->start = monotonic_seconds();
	search->planner = planner_new(setting_of(search->method, &search->plain));
	search->spare = pool_add(&search->pool);
	search->workers = g_new(struct worker *, search->jobs);
	for (unsigned int i = 0; i < search->jobs; i++)
		search->workers[i] = pool_add(&search->pool);
}

void search_free(struct search *search)
{
	pool_close(&search->pool);
	schedule_free(&search->subject.schedule);
	g_clear_pointer(&search->planner, planner_free);
	g_free(search->workers);
	g_free(search->problem);
}

/* After a signal: a run that has failed while an earlier one was still under way. */
static struct worker *salvage(struct search *search)
{
	for (uint64_t run = search->runs + 1; search->runs && run <= search->started; run++) {
		struct worker *worker = search->workers[(run - 1) % search->jobs];

		if (pool_wait(&search->pool, worker, 0) && !worker->wait_status &&
		    outcome_is_failure(worker->outcome) &&
		    worker->outcome->delay <= search->subject.max_delay) {
			search->runs = search->started = run;
			return worker;
		}
	}
	return NULL;
}

static struct worker *await_failure(struct search *search)
{
	while (!pool_is_stopped(&search->pool)) {
		struct worker **oldest = &search->workers[search->runs % search->jobs];
		const struct race_sites *sites = &(*oldest)->outcome->sites;

		start_runs(search);
		if (search->started == search->runs || !await_run(search, *oldest))
			break;
		for (unsigned int i = 0; i < sites->count; i++)
			race_sites_add(&search->sites, sites->at[i]);
		planner_learn(search->planner, search->runs + 1, sites, &(*oldest)->outcome->story);
		if (!hear_out(search, oldest) || !reconsider(search, oldest))
			break;
		take(search, (*oldest)->outcome);
		if (outcome_is_failure((*oldest)->outcome))
			return *oldest;
	}
	return search->pool.signals->fatal && !*search->pool.error ? salvage(search) : NULL;
}

struct worker *search_next(struct search *search)
{
	struct worker *failed = await_failure(search);

	if (failed)
		search->subject.first_pid = failed->outcome->first_pid;
	return failed;
}
