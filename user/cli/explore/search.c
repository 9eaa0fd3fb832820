// SPDX-License-Identifier: GPL-2.0
/*
 * Run 1 is the plain schedule. Each later one depends only on the seed, its number and the profiles
 * of certain earlier runs, and results are taken in order. So the number of jobs changes nothing.
 */
#include <stdlib.h>
#include <sys/param.h>

#include "follower.h"
#include "message.h"
#include "monotonic.h"
#include "number.h"
#include "profile.h"
#include "random.h"
#include "search.h"
#include "text.h"

#define PROFILE_INTERVAL 16
#define PROGRESS_MS 250
/* The limit of the later runs, from the plain one. Spinning through a sleep takes its time. */
#define LIMIT_FACTOR 10
#define LIMIT_EXTRA 100000000ULL
#define MAX_SPUN_TIME 3000000000ULL

struct assignment {
	const struct search *search;
	uint64_t run;
	unsigned int nr_sites;
};

static bool is_profiled(const struct search *search, uint64_t run)
{
	return search->method == METHOD_MIXED && (powerof2(run) || run % PROFILE_INTERVAL == 0);
}

/* The last run whose profile @run may use. Later on it lags, so that no job has to wait. */
static uint64_t basis_of(uint64_t run)
{
	uint64_t basis = 1;

	if (run > 2UL * PROFILE_INTERVAL)
		return ((run - 1) / PROFILE_INTERVAL - 1) * PROFILE_INTERVAL;
	while (2 * basis < run)
		basis *= 2;
	return MIN(basis, run - 1);
}

static void do_run(struct worker *worker, const void *context)
{
	const struct assignment *assignment = context;
	const struct search *search = assignment->search;
	uint64_t seed = random_mix(random_mix(search->seed) + assignment->run);
	bool profiles = is_profiled(search, assignment->run);
	struct race_sites *sites = (struct race_sites *)&search->sites;
	struct outcome *outcome = worker->outcome;
	static struct script nothing;
	struct chooser *chooser;
	struct search_trial trial;

	/* This process has a copy of its own. */
	sites->count = assignment->nr_sites;
	outcome->watch = (struct watch){ 0 };
	chooser = assignment->run == 1 ? follower_create(&nothing) :
					 strategy_create(search->method, seed, &search->plain,
							 sites, profiles, &outcome->watch);
	trial_begin(&trial, &search->subject, outcome);
	if (profiles)
		trial.profile =
			race_profile_begin(&trial.drive.scheduler, &outcome->sites, ~seed,
					   assignment->run > 1 && measure_is_short(&search->plain));
	trial_play(&trial, chooser);
	trial_end(&trial);
}

static void take_plain_run(struct search *search, const struct outcome *outcome)
{
	struct subject *subject = &search->subject;

	if (subject->from && !outcome->has_started && !outcome_is_failure(outcome))
		fail("the program never came to %s; choose another place for --from",
		     subject->from);
	search->plain = outcome->measure;
	if (outcome_is_failure(outcome))
		return;
	subject->plain = &search->plain;
	if (!search->has_limit)
		subject->limit = LIMIT_FACTOR * search->plain.cost + LIMIT_EXTRA +
				 MIN(search->plain.time, MAX_SPUN_TIME);
}

static void take(struct search *search, const struct outcome *outcome)
{
	if (++search->runs == 1)
		take_plain_run(search, outcome);
	search->instructions += outcome->measure.instructions;
	search->nr_threads = MAX(search->nr_threads, outcome->nr_threads);
	for (unsigned int i = 0; i < outcome->sites.count; i++)
		race_sites_add(&search->sites, outcome->sites.at[i]);
	if (*outcome->risk && !search->risk) {
		search->risk = text_format("%s", outcome->risk);
		say("warning: %s; runs may not repeat", search->risk);
	}
}

/* The number of sites that were known after each of the latest runs. */
#define HISTORY (4UL * PROFILE_INTERVAL)

static bool is_worth_going_on(const struct search *search)
{
	return search->runs < search->max_runs && !workers_interruption() &&
	       !(search->max_seconds && search->seconds >= search->max_seconds) &&
	       !(search->runs && search->nr_threads == 1);
}

struct worker *search_run(struct search *search)
{
	unsigned int sites_after[HISTORY] = { 0 };
	unsigned int jobs = MAX(search->jobs, 1);
	double start = monotonic_seconds();
	struct worker *failed = NULL;
	uint64_t started = 0;

	search->workers = must(calloc(jobs, sizeof(struct worker)));
	for (unsigned int i = 0; i < jobs; i++)
		worker_init(&search->workers[i]);
	while (!failed && is_worth_going_on(search)) {
		struct worker *oldest = &search->workers[search->runs % jobs];

		while (started < MIN(search->runs + jobs, search->max_runs) &&
		       basis_of(started + 1) <= search->runs) {
			struct assignment assignment = {
				search, started + 1, sites_after[basis_of(started + 1) % HISTORY]
			};

			worker_start(&search->workers[started++ % jobs], do_run, &assignment);
		}
		if (oldest->pid)
			workers_wait(search->workers, jobs, PROGRESS_MS);
		if (!oldest->pid) {
			take(search, oldest->outcome);
			sites_after[search->runs % HISTORY] = search->sites.count;
			failed = outcome_is_failure(oldest->outcome) ? oldest : NULL;
		}
		search->seconds = monotonic_seconds() - start;
		progress("run %s, %u sites, %.0f s", GROUPED(search->runs + 1), search->sites.count,
			 search->seconds);
	}
	for (unsigned int i = 0; i < jobs; i++)
		worker_stop(&search->workers[i]);
	return failed;
}
